find_package(nlohmann_json REQUIRED)

# What a node says, as text and JSON, for the commands and the HTTP API.
add_library(raa_show STATIC claims.cpp deadlock_search.cpp json_output.cpp spellings.cpp)
target_link_libraries(raa_show PUBLIC raa_common PRIVATE nlohmann_json::nlohmann_json)
