add_library(raa_job STATIC cgroup.cpp descendants.cpp front.cpp proc.cpp relay.cpp signals.cpp socket_keeper.cpp
  supervisor.cpp)
target_link_libraries(raa_job PUBLIC raa_channel)
