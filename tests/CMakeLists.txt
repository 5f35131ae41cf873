find_package(Catch2 REQUIRED)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
  add_compile_options(-Wno-c2y-extensions)  # Catch2's __COUNTER__
endif()

# A Catch2 program that CTest runs as one test.
function(raa_catch_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} Catch2::Catch2WithMain)
  # Optimising test bodies takes longer than it saves.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE RAA_SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# The tests with the label `processes` start real nodes, and mostly wait. Their COST makes CTest start them
# first, so that the other tests compute meanwhile. Those that compute for long run under `nice`.
add_subdirectory(sim)
add_subdirectory(unit)
add_subdirectory(scenarios)
add_subdirectory(e2e)
add_subdirectory(bench)
add_subdirectory(fuzz)
add_subdirectory(spec)
