# Optimised, unlike the tests themselves: the search through every order spends its time here.
add_library(raa_cluster STATIC cluster.cpp orders.cpp)
target_link_libraries(raa_cluster PUBLIC raa_core)

raa_catch_test(raa_algorithm_tests
  SOURCES algorithms_test.cpp lamport_test.cpp ricart_agrawala_test.cpp voting_test.cpp
  LIBRARIES raa_cluster)
if(NOT RAA_SANITIZE)  # where it would take minutes
  add_test(NAME every-order COMMAND raa_algorithm_tests [orders])
  # Catch2 2 exits with 0 when no test has the tag.
  set_tests_properties(every-order PROPERTIES FAIL_REGULAR_EXPRESSION "No tests ran")
endif()
