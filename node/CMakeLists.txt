add_subdirectory(core)
add_subdirectory(client)
add_subdirectory(python)
add_subdirectory(show)
add_subdirectory(http)
add_subdirectory(server)
add_subdirectory(job)
add_subdirectory(cli)
add_subdirectory(lab)

# Where Debian keeps the sources of Go libraries.
include(GNUInstallDirs)
install(DIRECTORY go/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gocode/src/raa)
