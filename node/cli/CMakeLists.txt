find_package(CLI11 REQUIRED)

add_library(raa_node_commands STATIC
  node_addresses.cpp
  node_arguments.cpp
  node_command.cpp
  node_options.cpp)
target_link_libraries(raa_node_commands PRIVATE raa_runtime CLI11::CLI11)
