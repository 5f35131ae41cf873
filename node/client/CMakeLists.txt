add_library(raa_socket_path STATIC socket_path.cpp)
target_link_libraries(raa_socket_path PUBLIC raa_common)

add_library(raa_session STATIC session.cpp)
target_link_libraries(raa_session PUBLIC raa_common)
