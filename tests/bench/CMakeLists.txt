add_library(raa_bench_loop STATIC loop.cpp)

add_executable(raa_bench_client raa_client.cpp)
target_link_libraries(raa_bench_client PRIVATE raa_bench_loop raa::client)

# tests/bench/run installs these two libraries.
find_library(HIREDIS_LIBRARY hiredis)
find_library(ZOOKEEPER_LIBRARY zookeeper_mt)
if(HIREDIS_LIBRARY AND ZOOKEEPER_LIBRARY)
  add_executable(raa_bench_peer EXCLUDE_FROM_ALL peer_client.cpp)
  target_compile_definitions(raa_bench_peer PRIVATE THREADED)
  target_link_libraries(raa_bench_peer PRIVATE raa_bench_loop ${HIREDIS_LIBRARY} ${ZOOKEEPER_LIBRARY})
endif()

add_test(NAME bench_smoke COMMAND ${RAA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/bench.py --smoke)
add_test(NAME bench_judge COMMAND ${RAA_PYTHON} -B -m doctest ${CMAKE_CURRENT_SOURCE_DIR}/rounds.py)
set_tests_properties(bench_smoke PROPERTIES ENVIRONMENT RAA_BUILD=${PROJECT_BINARY_DIR} RUN_SERIAL ON TIMEOUT 300)
