# Runs at install time, since the unit names absolute paths and `cmake --install --prefix` may move them.
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
cmake_path(ABSOLUTE_PATH bin_dir BASE_DIRECTORY "${prefix}")
if(prefix STREQUAL "/usr")
  set(environment_file /etc/default/raa)
else()
  set(environment_file "${prefix}/etc/default/raa")
endif()

set(unit "${prefix}/lib/systemd/system/raa.service")
message(STATUS "Installing: $ENV{DESTDIR}${unit}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/raa.service.in" "$ENV{DESTDIR}${unit}" @ONLY NO_SOURCE_PERMISSIONS)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")

# The operator edits this one.
if(NOT EXISTS "$ENV{DESTDIR}${environment_file}")
  message(STATUS "Installing: $ENV{DESTDIR}${environment_file}")
  configure_file("${CMAKE_CURRENT_LIST_DIR}/raa.default" "$ENV{DESTDIR}${environment_file}" COPYONLY NO_SOURCE_PERMISSIONS)
endif()
