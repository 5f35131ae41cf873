raa_catch_test(raa_algorithm_tests SOURCES algorithms_test.cpp orders_test.cpp scripts_test.cpp storage_test.cpp
                                           replica_test.cpp ticket_test.cpp
  LIBRARIES raa_lab)
if(NOT RAA_SANITIZE)  # where it would take minutes
  add_test(NAME every-order COMMAND nice $<TARGET_FILE:raa_algorithm_tests> [orders])
  # Catch2 2 exits with 0 when no test has the tag.
  set_tests_properties(every-order PROPERTIES FAIL_REGULAR_EXPRESSION "No tests ran")
endif()

# The tests grade it, and the linters see it.
find_package(nlohmann_json REQUIRED)
add_executable(raa_lab_starter ${PROJECT_SOURCE_DIR}/node/lab/starter/node.cpp)
target_link_libraries(raa_lab_starter PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(raa_lab_starter PRIVATE -O0)
