add_library(raa_server STATIC
  client_socket.cpp
  clients.cpp
  demo_loop.cpp
  listener.cpp
  log.cpp
  peers.cpp
  poller.cpp
  process.cpp
  publisher.cpp
  requesters.cpp
  server.cpp
  service_manager.cpp
  state_directory.cpp)
target_link_libraries(raa_server PUBLIC raa_net PRIVATE raa_core raa_session raa_socket_path raa_codec)
