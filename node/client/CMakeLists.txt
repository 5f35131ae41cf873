add_library(raa_session STATIC address_book.cpp compound.cpp failover.cpp session.cpp session_compounds.cpp session_durable.cpp
  session_failover.cpp withdrawals.cpp)
target_link_libraries(raa_session PUBLIC raa_common)

add_library(raa_channel STATIC channel.cpp destination.cpp dial.cpp program_name.cpp tunnel.cpp)
target_link_libraries(raa_channel PUBLIC raa_session raa_socket_path raa_keys raa_codec)

add_library(raa_bridge STATIC bridge.cpp bridge_loop.cpp)
target_link_libraries(raa_bridge PUBLIC raa_channel raa_net)

# Shared, so that a program that links it needs none of raa's dependencies to build.
find_package(Threads REQUIRED)
include(GNUInstallDirs)
add_library(raa_client SHARED c_api.cpp c_api_status.cpp client.cpp durable.cpp hold.cpp last_error.cpp mutex.cpp once.cpp
  owned_hold.cpp shared_channel.cpp watch.cpp)
add_library(raa::client ALIAS raa_client)
target_link_libraries(raa_client PRIVATE raa_bridge Threads::Threads)
target_link_options(raa_client PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
# A runtime may call dlclose() while the library's threads run, as Node.js does when it exits.
target_link_options(raa_client PRIVATE LINKER:-z,nodelete)
target_compile_features(raa_client INTERFACE cxx_std_17)
target_include_directories(raa_client PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(raa_client PROPERTIES
  OUTPUT_NAME raa-client EXPORT_NAME client VERSION ${PROJECT_VERSION} SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
