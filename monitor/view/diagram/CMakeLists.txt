# The page is written as HTML, CSS and JavaScript, and built into the program as one string.
set(scripts scene.js layout.js spread.js shapes.js draw.js arrows.js legend.js overview.js describe.js slide.js page.js
  input.js main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html page.css ${scripts})

file(READ page.css STYLE)
set(SCRIPT "")
foreach(script IN LISTS scripts)
  file(READ ${script} text)
  string(APPEND SCRIPT "${text}\n")
endforeach()
file(READ page.html PAGE)
set(RUN "@RUN@")  # left for html.cpp
string(CONFIGURE "${PAGE}" PAGE @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT "R\"page(@PAGE@)page\"\n" @ONLY)

find_package(nlohmann_json REQUIRED)
add_library(raa_diagram STATIC causality.cpp excerpt.cpp html.cpp shiviz.cpp)
target_compile_options(raa_diagram PRIVATE -Wno-overlength-strings)  # the page is over 64 KiB
target_include_directories(raa_diagram PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(raa_diagram PUBLIC raa_model PRIVATE nlohmann_json::nlohmann_json)
