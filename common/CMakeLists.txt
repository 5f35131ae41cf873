find_package(ZLIB REQUIRED)
# msgpack's own CMake package needs Boost, and changes its name between versions.
find_path(MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)

add_library(raa_common STATIC
  protocol/address.cpp
  protocol/deadlock.cpp
  protocol/narration.cpp
  protocol/replies.cpp
  protocol/wait_graph.cpp
  text/duration.cpp
  text/static_fmt.cpp
  text/text.cpp
  text/values.cpp
  version.cpp)
target_link_libraries(raa_common PUBLIC fmt::fmt)
set_source_files_properties(text/static_fmt.cpp PROPERTIES COMPILE_OPTIONS -fno-inline SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS RAA_VERSION="${PROJECT_VERSION}")

find_package(CLI11 REQUIRED)
add_library(raa_options STATIC options/cli11.cpp options/command_line.cpp options/spelling.cpp)
target_link_libraries(raa_options PUBLIC raa_common PRIVATE CLI11::CLI11)

add_library(raa_codec STATIC
  codec/client_codec.cpp
  codec/file_codec.cpp
  codec/history_codec.cpp
  codec/msgpack.cpp
  codec/network_codec.cpp
  codec/peer_codec.cpp
  codec/schema.cpp)
# Unpacking allocates both for each message. At their default sizes, malloc would tidy its whole heap first.
target_compile_definitions(raa_codec PRIVATE MSGPACK_NO_BOOST MSGPACK_EMBED_STACK_SIZE=8 MSGPACK_ZONE_CHUNK_SIZE=1000)
target_include_directories(raa_codec SYSTEM PRIVATE ${MSGPACK_INCLUDE_DIR})
target_link_libraries(raa_codec PUBLIC raa_common PRIVATE ZLIB::ZLIB)

# Apart from raa_net, since the commands link no ZeroMQ.
add_library(raa_socket_path STATIC net/socket_path.cpp)
target_link_libraries(raa_socket_path PUBLIC raa_common)
add_library(raa_keys STATIC net/client_keys.cpp net/key_file.cpp net/private_directory.cpp)
target_link_libraries(raa_keys PUBLIC raa_common)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET GLOBAL libzmq)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET GLOBAL libsodium)
find_path(CPPZMQ_INCLUDE_DIR zmq_addon.hpp REQUIRED)

add_library(raa_net STATIC
  net/async_log.cpp
  net/connections.cpp
  net/gatekeeper.cpp
  net/guest.cpp
  net/handshake.cpp
  net/network.cpp
  net/resolver.cpp
  net/secret.cpp
  net/socket.cpp
  net/worker.cpp)
target_include_directories(raa_net SYSTEM PRIVATE ${CPPZMQ_INCLUDE_DIR})
target_link_libraries(raa_net PUBLIC raa_keys PRIVATE PkgConfig::ZMQ PkgConfig::SODIUM Threads::Threads)

pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)
# prometheus-cpp's CMake package insists on libcurl's headers, which only its push client needs.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)

add_library(raa_metrics STATIC metrics/http.cpp)
target_link_libraries(raa_metrics PUBLIC raa_net ${PROMETHEUS_CORE} PRIVATE PkgConfig::MICROHTTPD)
