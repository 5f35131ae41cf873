find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

add_library(raa_bench_loop STATIC loop.cpp)

add_executable(raa_bench_client raa_client.cpp)
target_link_libraries(raa_bench_client PRIVATE raa_bench_loop raa::client)

add_executable(raa_bench_holders holders.cpp)
target_link_libraries(raa_bench_holders PRIVATE raa::client Threads::Threads)

add_executable(raa_bench_http http_client.cpp)
target_link_libraries(raa_bench_http PRIVATE raa_bench_loop fmt::fmt Threads::Threads)
# Boost 1.74 does not find this by itself in libc++.
target_compile_definitions(raa_bench_http PRIVATE BOOST_ASIO_HAS_STD_INVOKE_RESULT)

add_executable(raa_bench_line line.cpp)

# tests/bench/run installs what the peers' clients need.
find_library(HIREDIS_LIBRARY hiredis)
find_library(ZOOKEEPER_LIBRARY zookeeper_mt)
if(HIREDIS_LIBRARY AND ZOOKEEPER_LIBRARY)
  add_executable(raa_bench_peer EXCLUDE_FROM_ALL peer_client.cpp)
  target_compile_definitions(raa_bench_peer PRIVATE THREADED)
  target_link_libraries(raa_bench_peer PRIVATE raa_bench_loop ${HIREDIS_LIBRARY} ${ZOOKEEPER_LIBRARY})
endif()

find_program(PROTOC protoc)
find_program(GRPC_PLUGIN grpc_cpp_plugin)
if(PROTOC AND GRPC_PLUGIN)
  # Not pkg_check_modules, which walks gRPC's many dependencies a dozen times.
  execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --libs grpc++ protobuf OUTPUT_VARIABLE found ERROR_QUIET)
  separate_arguments(GRPC_LIBRARIES UNIX_COMMAND "${found}")
endif()
if(GRPC_LIBRARIES)
  # Generated now, since clang-tidy runs with no build.
  set(stubs ${CMAKE_CURRENT_BINARY_DIR})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS etcd.proto)
  execute_process(COMMAND ${PROTOC} --cpp_out=${stubs} --grpc_out=${stubs} --plugin=protoc-gen-grpc=${GRPC_PLUGIN}
    etcd.proto WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  add_library(raa_bench_etcd_api STATIC EXCLUDE_FROM_ALL ${stubs}/etcd.pb.cc ${stubs}/etcd.grpc.pb.cc)
  set_target_properties(raa_bench_etcd_api PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(raa_bench_etcd_api PRIVATE -w)
  target_include_directories(raa_bench_etcd_api SYSTEM PUBLIC ${stubs})
  target_link_libraries(raa_bench_etcd_api PUBLIC ${GRPC_LIBRARIES})
  add_executable(raa_bench_etcd EXCLUDE_FROM_ALL etcd_client.cpp)
  target_link_libraries(raa_bench_etcd PRIVATE raa_bench_loop raa_bench_etcd_api)
endif()

set(smoke ${RAA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/bench.py --smoke)
add_test(NAME bench_smoke COMMAND ${smoke})
add_test(NAME bench_smoke_distance COMMAND ${smoke} --rows 0.5ms far)
set_tests_properties(bench_smoke bench_smoke_distance PROPERTIES
  ENVIRONMENT RAA_BUILD=${PROJECT_BINARY_DIR} LABELS processes TIMEOUT 300)
set_tests_properties(bench_smoke PROPERTIES COST 100)
# The delay line cannot be calibrated on a busy machine.
set_tests_properties(bench_smoke_distance PROPERTIES RUN_SERIAL ON)
add_test(NAME bench_judge COMMAND ${RAA_PYTHON} -B -m doctest ${CMAKE_CURRENT_SOURCE_DIR}/rounds.py)
