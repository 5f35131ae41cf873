find_package(nlohmann_json REQUIRED)

add_library(raa_world STATIC client.cpp client_connections.cpp clock_condition.cpp http_caller.cpp observe.cpp operator.cpp oracle.cpp owner.cpp plan.cpp reformer.cpp run.cpp staying_up.cpp user.cpp world.cpp)
target_link_libraries(raa_world PUBLIC raa_core raa_session raa_model raa_codec raa_http nlohmann_json::nlohmann_json)

add_executable(raa-sim main.cpp)
target_link_libraries(raa-sim PRIVATE raa_world)
foreach(algorithm ricart-agrawala lamport maekawa central)
  add_test(NAME sim-${algorithm} COMMAND nice $<TARGET_FILE:raa-sim> ${algorithm})
endforeach()
