find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_library(raa_fuzz_targets STATIC
  http_target.cpp keys_target.cpp mutate.cpp node_targets.cpp recording_target.cpp stored_target.cpp trio.cpp words_target.cpp)
target_link_libraries(raa_fuzz_targets
  PUBLIC raa_core raa_codec raa_http raa_keys raa_views raa_diagram PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

if(RAA_FUZZ)
  # Coverage of the mutator would only mislead the fuzzer.
  set_source_files_properties(mutate.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
  add_executable(raa_fuzz fuzzer.cpp)
  target_link_options(raa_fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(raa_fuzz_targets PRIVATE -O0)
  # Compiled and linted, though only clang can link it.
  add_library(raa_fuzz OBJECT fuzzer.cpp)
  raa_catch_test(raa_fuzz_tests SOURCES fuzz_test.cpp LIBRARIES raa_fuzz_targets)
  target_compile_definitions(raa_fuzz_tests PRIVATE RAA_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
endif()
target_link_libraries(raa_fuzz PRIVATE raa_fuzz_targets)
