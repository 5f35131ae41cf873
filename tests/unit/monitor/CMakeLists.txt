raa_catch_test(raa_monitor_tests
  SOURCES dashboard_test.cpp judge_test.cpp random_runs_test.cpp recording_test.cpp
  LIBRARIES raa_views)
