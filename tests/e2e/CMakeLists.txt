set(RAA_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, xdist, psutil, msgpack, zmq and selenium")

# These tests mostly wait, so there are more workers than a small machine has cores.
if(RAA_SANITIZE)
  # Those that feed bad input to code that no unit test runs, or end connections and processes at awkward times.
  set(files checkpoints client_protocol limits lock_faults monitor_dashboard monitor_outputs node_commands security
    state_directory)
  list(TRANSFORM files REPLACE ".+" "test_\\0.py")
  set(workers 4)
else()
  set(files .)
  set(workers 6)
endif()
add_test(NAME e2e COMMAND ${RAA_PYTHON} -B -m pytest -q -n ${workers} --dist loadgroup ${files}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(e2e PROPERTIES ENVIRONMENT RAA_BUILD=${PROJECT_BINARY_DIR} RUN_SERIAL ON TIMEOUT 1200)
