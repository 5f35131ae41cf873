# Gives every target the standard headers precompiled, which saves about three seconds on each.
# A precompiled header serves only compilations with its own flags, so there is one for each set of them.

function(raa_precompiled name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <atomic> <chrono> <condition_variable> <deque> <filesystem> <fstream> <functional> <list>
    <map> <memory> <mutex> <optional> <random> <set> <span> <sstream> <string> <thread> <unordered_map> <variant>
    <vector> <fmt/format.h> <fmt/ranges.h> ${ARGN})
endfunction()

raa_precompiled(raa_headers)
if(BUILD_TESTING)
  raa_precompiled(raa_test_headers ${PROJECT_SOURCE_DIR}/tests/unit/catch.hpp)
  target_compile_options(raa_test_headers PRIVATE -O0)
endif()

function(raa_use_precompiled directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(options ${target} COMPILE_OPTIONS)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "UTILITY|INTERFACE_LIBRARY" OR target MATCHES "_headers$")
      continue()
    endif()
    # Programs get the libraries' flags. With other flags yet, g++ warns and reads the headers themselves.
    target_compile_options(${target} PRIVATE -fPIC -Wno-error=invalid-pch)
    target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_COMPILE_DEFINITIONS>)
    if("-O0" IN_LIST options)
      target_precompile_headers(${target} REUSE_FROM raa_test_headers)
    else()
      target_precompile_headers(${target} REUSE_FROM raa_headers)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    raa_use_precompiled(${child})
  endforeach()
endfunction()
raa_use_precompiled(${PROJECT_SOURCE_DIR})
