include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS raa_installed raa-monitor raa-lab)

# Man pages and bash completion
foreach(program raa raa-monitor raa-lab)
  set(made ${CMAKE_CURRENT_BINARY_DIR}/${program})
  add_custom_command(OUTPUT ${made}.1 ${made}.bash
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/generate $<TARGET_FILE:${program}> ${CMAKE_CURRENT_BINARY_DIR}
    DEPENDS ${program} raa-node generate ${program}.1.in man-page.awk completion.awk completion.bash VERBATIM)
  list(APPEND pages ${made}.1)
  install(FILES ${made}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${made}.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${program})
endforeach()
add_custom_target(raa_man_pages ALL DEPENDS ${pages})

install(FILES alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/raa)
install(DIRECTORY ../lab/answers ../lab/examples ../lab/starter DESTINATION ${CMAKE_INSTALL_DATADIR}/raa/lab
  PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC OPTIONAL)

# find_package(raa)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/raa)
install(TARGETS raa_client EXPORT raa INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../client/include/raa TYPE INCLUDE)
install(EXPORT raa NAMESPACE raa:: FILE raaConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(raaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/raaConfigVersion.cmake DESTINATION ${package_dir})

# pkg-config raa. Its paths are relative, since `cmake --install --prefix` may move them.
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(raa.pc.in raa.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/raa.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The service
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME raa.conf)
install(CODE "set(bin_dir \"${CMAKE_INSTALL_BINDIR}\")")
install(SCRIPT install-service.cmake)

# `cpack` in the build directory makes the .deb.
set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The raa project <maintainers@raa.example>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
  "raa is flock for a group of hosts, and keeps granting while a majority is up.
This package has the node and its service, the client commands, libraries for
C++, C and Python, a monitor that flags overlaps, and a lab for teaching the
algorithms.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/finish.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3 (>= 3.11)")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
include(CPack)
