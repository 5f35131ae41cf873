raa_catch_test(raa_monitor_tests
  SOURCES changes_test.cpp checker_test.cpp dashboard_test.cpp durable_test.cpp explanation_test.cpp
    proof_test.cpp random_runs_test.cpp reclaim_test.cpp recording_test.cpp summary_test.cpp withdrawal_test.cpp
  LIBRARIES raa_views)
