add_library(raa_job STATIC cgroup.cpp deputy.cpp descendants.cpp front.cpp job_process.cpp proc.cpp
  signal_forwarder.cpp signals.cpp socket_keeper.cpp supervisor.cpp tether.cpp)
target_link_libraries(raa_job PUBLIC raa_channel)
