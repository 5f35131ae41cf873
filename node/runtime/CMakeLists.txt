add_library(raa_runtime STATIC
  client_socket.cpp
  clients.cpp
  inlet.cpp
  log.cpp
  peers.cpp
  poller.cpp
  process.cpp
  publisher.cpp
  requesters.cpp
  runtime.cpp
  spool.cpp
  state_directory.cpp
  worker.cpp)
target_link_libraries(raa_runtime PUBLIC raa_net PRIVATE raa_node raa_socket_path raa_wire)
