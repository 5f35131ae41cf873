# Pure: no socket, thread, file, clock or random source.
add_library(raa_model STATIC
  model/causal_order.cpp
  model/checker.cpp
  model/deaths.cpp
  model/findings.cpp
  model/judge.cpp)
target_link_libraries(raa_model PUBLIC raa_common)
add_subdirectory(view/diagram)
