find_package(ZLIB REQUIRED)
# msgpack's own CMake package needs Boost, and changes its name between versions.
find_path(MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)

add_library(raa_common STATIC
  net/address.cpp
  text/duration.cpp
  text/story.cpp
  text/text.cpp
  version.cpp)
target_link_libraries(raa_common PUBLIC fmt::fmt)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS RAA_VERSION="${PROJECT_VERSION}")

add_library(raa_wire STATIC
  wire/client_codec.cpp
  wire/file_codec.cpp
  wire/msgpack.cpp
  wire/network_codec.cpp
  wire/schema.cpp)
target_compile_definitions(raa_wire PRIVATE MSGPACK_NO_BOOST)
target_include_directories(raa_wire SYSTEM PRIVATE ${MSGPACK_INCLUDE_DIR})
target_link_libraries(raa_wire PUBLIC raa_common PRIVATE ZLIB::ZLIB)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET GLOBAL libzmq)
find_path(CPPZMQ_INCLUDE_DIR zmq_addon.hpp REQUIRED)

add_library(raa_net STATIC
  net/resolver.cpp
  net/secret.cpp
  net/socket.cpp)
target_include_directories(raa_net SYSTEM PRIVATE ${CPPZMQ_INCLUDE_DIR})
target_link_libraries(raa_net PUBLIC raa_common PRIVATE PkgConfig::ZMQ Threads::Threads)
