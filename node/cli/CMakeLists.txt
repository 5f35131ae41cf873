find_package(CLI11 REQUIRED)

add_library(raa_node_commands STATIC
  check_command.cpp
  config_file.cpp
  keygen_command.cpp
  node_addresses.cpp
  node_arguments.cpp
  node_command.cpp
  node_options.cpp)
target_link_libraries(raa_node_commands PRIVATE raa_arguments raa_metrics raa_server raa_socket_path CLI11::CLI11)

find_package(nlohmann_json REQUIRED)
include(GNUInstallDirs)

add_library(raa_client_commands STATIC
  break_command.cpp
  bridge_process.cpp
  checkpoint_command.cpp
  claims.cpp
  deadlocks.cpp
  drain_command.cpp
  eventcount_command.cpp
  history_command.cpp
  json_output.cpp
  lock_command.cpp
  lock_options.cpp
  lock_paths.cpp
  member_command.cpp
  nesting.cpp
  once_command.cpp
  past_holds.cpp
  period.cpp
  status_command.cpp
  status_text.cpp
  status_watch.cpp
  under_lock.cpp
  waiting.cpp)
target_link_libraries(raa_client_commands PUBLIC raa_arguments raa_channel raa_job PRIVATE raa_core nlohmann_json::nlohmann_json)

# `raa` loads this only to be a node or a remote client, so that local commands start without ZeroMQ.
add_library(raa_node_module MODULE node_module.cpp)
target_link_libraries(raa_node_module PRIVATE raa_node_commands raa_bridge)
target_link_options(raa_node_module PRIVATE LINKER:--as-needed)
set_target_properties(raa_node_module PROPERTIES
  OUTPUT_NAME raa-node PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(raa_static_fmt OBJECT static_fmt.cpp)
target_link_libraries(raa_static_fmt PRIVATE fmt::fmt-header-only)
target_compile_options(raa_static_fmt PRIVATE -O1 -fno-inline)

# Each names its module in full. With an RPATH, every library would first be sought there, and CMake pads the
# build's with an empty entry, which means the caller's directory.
function(raa_program target module)
  add_executable(${target} main.cpp)
  target_compile_definitions(${target} PRIVATE RAA_NODE_MODULE="${module}")
  target_link_libraries(${target} PRIVATE raa_client_commands ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    # Loading and forking the C++ runtime and zlib would be a quarter of the time of `raa lock x true`.
    target_link_libraries(${target} PRIVATE raa_static_fmt)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
    target_link_options(${target} PRIVATE LINKER:--undefined=crc32_z -l:libz.a)
  endif()
endfunction()

raa_program(raa $<TARGET_FILE:raa_node_module>)
file(RELATIVE_PATH module_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/raa)
raa_program(raa_installed $ORIGIN/${module_from_program}/$<TARGET_FILE_NAME:raa_node_module>)
set_target_properties(raa_installed PROPERTIES OUTPUT_NAME raa RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(raa raa_installed raa_node_module)
