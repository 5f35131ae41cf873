find_package(nlohmann_json REQUIRED)

# The document is built into the program as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.json)
file(READ openapi.json DOCUMENT)
file(CONFIGURE OUTPUT openapi.inc CONTENT "R\"json(@DOCUMENT@)json\"\n" @ONLY)

# Pure: no socket, thread, file, clock or random source.
add_library(raa_http STATIC exchange.cpp fields.cpp holds.cpp looks.cpp messages.cpp routes.cpp terraform.cpp)
target_include_directories(raa_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(raa_http PUBLIC raa_common PRIVATE raa_show nlohmann_json::nlohmann_json)
