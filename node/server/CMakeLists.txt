add_library(raa_server STATIC
  client_socket.cpp
  clients.cpp
  listener.cpp
  log.cpp
  peers.cpp
  poller.cpp
  process.cpp
  publisher.cpp
  requesters.cpp
  server.cpp
  state_directory.cpp)
target_link_libraries(raa_server PUBLIC raa_net PRIVATE raa_core raa_socket_path raa_codec)
