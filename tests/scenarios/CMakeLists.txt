raa_catch_test(raa_scenario_tests
  SOURCES change_test.cpp change_safety_test.cpp checkpoint_test.cpp ephemeral_test.cpp eventcount_test.cpp fault_test.cpp formation_test.cpp membership_test.cpp break_test.cpp record_test.cpp semaphore_test.cpp
          overload_test.cpp passing_over_test.cpp prefix_test.cpp reclaim_test.cpp remote_test.cpp restart_test.cpp slow_disk_test.cpp slow_link_test.cpp token_test.cpp
          calls_test.cpp durable_test.cpp http_test.cpp mark_test.cpp register_test.cpp large_group_test.cpp narration_test.cpp release_test.cpp watch_test.cpp withdrawal_test.cpp
  LIBRARIES raa_world)

# The oracle can fail, by itself and in a whole run.
target_sources(raa_scenario_tests PRIVATE oracle_test.cpp)
add_test(NAME sim-none COMMAND raa-sim none)
set_tests_properties(sim-none PROPERTIES PASS_REGULAR_EXPRESSION "seed [0-9]+: (mutual exclusion broken|.* while .* held it)")
