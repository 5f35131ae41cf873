raa_catch_test(raa_session_tests SOURCES session_test.cpp LIBRARIES raa_session)

add_executable(raa_test_daemon daemon.cpp)
target_link_libraries(raa_test_daemon PRIVATE raa::client)

raa_catch_test(raa_client_tests SOURCES c_api_test.cpp library_test.cpp ownership_test.cpp process_test.cpp
  LIBRARIES raa::client fmt::fmt)
target_compile_definitions(raa_client_tests PRIVATE RAA_TEST_DAEMON="$<TARGET_FILE:raa_test_daemon>")
add_dependencies(raa_client_tests raa_test_daemon)
if(RAA_SANITIZE)
  target_compile_definitions(raa_client_tests PRIVATE RAA_SANITIZED)
endif()
if(RAA_SANITIZE STREQUAL "thread")
  # Only the library is under test, so the nodes come from the ordinary build.
  target_compile_definitions(raa_client_tests PRIVATE RAA_BUILD="${PROJECT_SOURCE_DIR}/build")
else()
  target_compile_definitions(raa_client_tests PRIVATE RAA_BUILD="${PROJECT_BINARY_DIR}")
  add_dependencies(raa_client_tests raa)
endif()
add_test(NAME raa_client_tests_remote COMMAND raa_client_tests ~[local])
set_tests_properties(raa_client_tests_remote PROPERTIES ENVIRONMENT RAA_TEST_REMOTE=1)
set_tests_properties(raa_client_tests raa_client_tests_remote PROPERTIES LABELS processes COST 200 TIMEOUT 300)
