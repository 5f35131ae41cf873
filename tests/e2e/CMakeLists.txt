set(RAA_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, xdist, psutil, msgpack, zmq and selenium")

# For LD_PRELOAD: faults that no test could otherwise cause.
add_library(raa_test_faults MODULE faults.cpp)
set_target_properties(raa_test_faults PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET default)

if(RAA_SANITIZE)
  # Those that feed bad input to code that no unit test runs, or end connections and processes at awkward times.
  set(selection checkpoints client_protocol config limits lock_faults monitor_dashboard monitor_outputs node_commands
    security state_directory client_keys http http_load lab lab_grade)
  list(TRANSFORM selection REPLACE ".+" "test_\\0.py")
  # Floods are beyond an unoptimised, sanitized node, and UBSan's check of types needs a free descriptor.
  set(left_out requests_per_client costly_questions eventcounts_their_callers incarnations_and not_read test_clients
    addresses_that_a_node_dials a_hundred_checkpoints other_sizes nobody_reads_holds many_nodes no_descriptors_left
    a_flood_of_requests)
  list(JOIN left_out " or " left_out)
  list(APPEND selection -k "not (${left_out})")
  set(workers 4)
else()
  set(selection .)
  # Most tests wait, and conftest.py keeps those that compute apart. More workers only queue for two cores.
  set(workers 8)
endif()
add_test(NAME e2e COMMAND ${RAA_PYTHON} -B -m pytest -q -n ${workers} --dist loadgroup ${selection}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(e2e PROPERTIES ENVIRONMENT RAA_BUILD=${PROJECT_BINARY_DIR} LABELS processes COST 300 TIMEOUT 2400)
