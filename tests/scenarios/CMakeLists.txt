raa_catch_test(raa_scenario_tests
  SOURCES checkpoint_test.cpp eventcount_test.cpp fault_test.cpp formation_test.cpp membership_test.cpp
          token_test.cpp
  LIBRARIES raa_world)
