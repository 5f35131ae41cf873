find_package(nlohmann_json REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
find_package(GnuTLS REQUIRED)

add_library(raa_server STATIC
  client_socket.cpp
  clients.cpp
  cpu_alarm.cpp
  database.cpp
  delay_line.cpp
  demo_loop.cpp
  history.cpp
  history_files.cpp
  history_store.cpp
  http/certificate.cpp
  http/clients.cpp
  http/daemon.cpp
  http/gateway.cpp
  listener.cpp
  log.cpp
  metrics.cpp
  metrics_page.cpp
  peers.cpp
  poller.cpp
  process.cpp
  publisher.cpp
  remote_clients.cpp
  requesters.cpp
  server.cpp
  state_database.cpp
  state_directory.cpp
  state_files.cpp
  watched_files.cpp)
target_link_libraries(raa_server PUBLIC raa_net PRIVATE raa_core raa_session raa_socket_path raa_codec raa_metrics
  raa_http raa_show PkgConfig::MICROHTTPD GnuTLS::GnuTLS nlohmann_json::nlohmann_json SQLite::SQLite3)
