add_library(raa_job STATIC descendants.cpp front.cpp supervisor.cpp)
target_link_libraries(raa_job PUBLIC raa_channel)
