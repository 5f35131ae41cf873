find_package(nlohmann_json REQUIRED)
raa_catch_test(raa_common_tests SOURCES clock_test.cpp deadlock_test.cpp peer_codec_test.cpp wire_test.cpp words_test.cpp worker_test.cpp
  LIBRARIES raa_codec raa_net nlohmann_json::nlohmann_json)
