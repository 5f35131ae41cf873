add_subdirectory(common)
add_subdirectory(node)
add_subdirectory(client)
add_subdirectory(monitor)
