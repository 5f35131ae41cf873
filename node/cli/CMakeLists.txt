add_library(raa_node_commands STATIC
  node_addresses.cpp
  node_arguments.cpp
  node_command.cpp
  node_options.cpp)
target_link_libraries(raa_node_commands PRIVATE raa_arguments raa_server)

find_package(nlohmann_json REQUIRED)
include(GNUInstallDirs)

add_library(raa_client_commands STATIC
  checkpoint_command.cpp
  claims.cpp
  drain_command.cpp
  eventcount_command.cpp
  json_output.cpp
  lock_command.cpp
  status_command.cpp
  status_text.cpp
  waiting.cpp)
target_link_libraries(raa_client_commands PUBLIC raa_arguments raa_channel raa_job PRIVATE raa_core nlohmann_json::nlohmann_json)

# `raa` loads this only to be a node, so that the client commands start without ZeroMQ.
add_library(raa_node_module MODULE node_module.cpp)
target_link_libraries(raa_node_module PRIVATE raa_node_commands)
target_link_options(raa_node_module PRIVATE LINKER:--as-needed)
set_target_properties(raa_node_module PROPERTIES
  OUTPUT_NAME raa-node PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(raa main.cpp)
add_dependencies(raa raa_node_module)
target_compile_definitions(raa PRIVATE RAA_NODE_MODULE="$<TARGET_FILE_NAME:raa_node_module>")
target_link_libraries(raa PRIVATE raa_client_commands ${CMAKE_DL_LIBS})
# An RPATH, not a RUNPATH, which does not count when a sanitizer's runtime makes the call to dlopen.
target_link_options(raa PRIVATE LINKER:--as-needed LINKER:--disable-new-dtags)
file(RELATIVE_PATH module_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/raa)
set_target_properties(raa PROPERTIES
  BUILD_RPATH ${PROJECT_BINARY_DIR} INSTALL_RPATH "$ORIGIN/${module_from_program}")
