# Pure: no socket, thread, file, clock or random source.
add_library(raa_model STATIC
  model/board.cpp
  model/board_locks.cpp
  model/causal_order.cpp
  model/chains.cpp
  model/checker.cpp
  model/deaths.cpp
  model/durable_detector.cpp
  model/findings.cpp
  model/forgotten.cpp
  model/group.cpp
  model/holds.cpp
  model/overlap_detector.cpp
  model/registers.cpp
  model/statistics.cpp
  model/waiters.cpp
  model/withdrawals.cpp)
target_link_libraries(raa_model PUBLIC raa_common)
add_subdirectory(view/diagram)

find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
add_library(raa_recording STATIC
  feed/json_reader.cpp
  feed/json_writer.cpp
  feed/recorder.cpp
  feed/replay.cpp)
target_link_libraries(raa_recording PUBLIC raa_model raa_codec nlohmann_json::nlohmann_json PRIVATE simdjson::simdjson)

# Views as text, with no terminal or server.
add_library(raa_views STATIC
  view/dashboard.cpp
  view/explanation.cpp
  view/lines.cpp
  view/panels.cpp
  view/screen.cpp
  view/words.cpp)
target_link_libraries(raa_views PUBLIC raa_recording)

find_package(PkgConfig REQUIRED)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
# Its feature macros are implied by the _GNU_SOURCE of C++, and would rule out the precompiled headers.
set_target_properties(PkgConfig::NCURSES PROPERTIES INTERFACE_COMPILE_OPTIONS "")

add_executable(raa-monitor
  feed/catch_up.cpp
  feed/contact.cpp
  feed/live.cpp
  feed/members.cpp
  main.cpp
  options.cpp
  output.cpp
  view/metrics.cpp
  view/terminal.cpp)
target_link_libraries(raa-monitor PRIVATE raa_views raa_diagram raa_net raa_codec raa_options PkgConfig::NCURSES
  raa_metrics)
