add_subdirectory(client)
add_subdirectory(runtime)
add_subdirectory(cli)
