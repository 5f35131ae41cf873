find_package(nlohmann_json REQUIRED)
include(GNUInstallDirs)
add_link_options(LINKER:--as-needed)

# The helper programs; see helpers.hpp.
add_executable(raa-node
  check_command.cpp
  config_file.cpp
  keygen_command.cpp
  node_addresses.cpp
  node_arguments.cpp
  node_main.cpp
  node_options.cpp
  node_settings.cpp
  node_values.cpp)
target_link_libraries(raa-node PRIVATE raa_options raa_metrics raa_server raa_socket_path)
add_executable(raa-bridge bridge_main.cpp)
target_link_libraries(raa-bridge PRIVATE raa_bridge)

set(helpers_built ${PROJECT_BINARY_DIR}/libexec/${PROJECT_VERSION})
set(helpers_installed ${CMAKE_INSTALL_LIBEXECDIR}/raa/${PROJECT_VERSION})
set_target_properties(raa-node raa-bridge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${helpers_built})
install(TARGETS raa-node raa-bridge DESTINATION ${helpers_installed})

add_library(raa_client_commands STATIC
  break_command.cpp
  checkpoint_command.cpp
  deadlocks.cpp
  drain_command.cpp
  durable_commands.cpp
  eventcount_command.cpp
  helpers.cpp
  history_command.cpp
  jobs_command.cpp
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
target_link_libraries(raa_client_commands PUBLIC raa_options raa_channel raa_job raa_show PRIVATE raa_core nlohmann_json::nlohmann_json)

function(raa_program target helpers)
  add_executable(${target} main.cpp)
  target_compile_definitions(${target} PRIVATE RAA_HELPER_DIRECTORY="${helpers}")
  target_link_libraries(${target} PRIVATE raa_client_commands)
endfunction()

# The built program names its helpers in full, so that a copy of it finds them. The installed one looks beside
# itself, so that `cmake --install --prefix` may put it anywhere.
raa_program(raa ${helpers_built})
file(RELATIVE_PATH helpers_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/raa/${PROJECT_VERSION})
raa_program(raa_installed ${helpers_from_program})
set_target_properties(raa_installed PROPERTIES OUTPUT_NAME raa RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(raa raa_installed raa-node raa-bridge)

if(CMAKE_BUILD_TYPE STREQUAL "Release")
  # Each shared library adds to the time of `raa lock x true`, and to the memory of an idle node.
  foreach(program raa raa_installed raa-node raa-bridge)
    target_link_options(${program} PRIVATE LINKER:--gc-sections LINKER:-z,pack-relative-relocs
      LINKER:--undefined=crc32_z -l:libz.a)
  endforeach()
  # The helpers share the C++ runtime with ZeroMQ, so only raa has its own. With symbols bound at the start, the
  # processes that `raa lock` forks do not each look them up again.
  foreach(program raa raa_installed)
    target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,now)
  endforeach()
endif()
