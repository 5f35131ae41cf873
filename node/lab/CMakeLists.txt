# The page is built into the program as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS view/page.html view/page.js)
file(READ view/page.js SCRIPT)
file(READ view/page.html PAGE)
string(REPLACE "@SCRIPT@" "${SCRIPT}" PAGE "${PAGE}")
file(CONFIGURE OUTPUT lab_page.inc CONTENT "R\"page(@PAGE@)page\"\n" @ONLY)

# Pure: no socket, thread, file, clock or random source.
add_library(raa_lab STATIC
  search/automaton.cpp
  search/search.cpp
  search/shipped.cpp
  search/stamp_orders.cpp
  stage/causality.cpp
  stage/cluster.cpp
  stage/eventcounts.cpp
  stage/expectation.cpp
  stage/narrator.cpp
  stage/plain_steps.cpp
  stage/process.cpp
  stage/script.cpp
  stage/setup.cpp
  view/drawing.cpp
  view/transcript.cpp)
target_include_directories(raa_lab PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(raa_lab PUBLIC raa_core)

find_package(nlohmann_json REQUIRED)
add_executable(raa-lab
  cli/check_command.cpp
  cli/commands.cpp
  cli/grade_command.cpp
  cli/main.cpp
  cli/marking.cpp
  cli/play_command.cpp
  cli/player.cpp
  cli/prompt.cpp
  grade/assignment.cpp
  grade/child.cpp
  grade/counterexample.cpp
  grade/grader.cpp
  grade/live.cpp
  grade/live_judge.cpp
  grade/report.cpp
  grade/submission.cpp
  grade/trial.cpp)
target_link_libraries(raa-lab PRIVATE raa_lab raa_options nlohmann_json::nlohmann_json)
