# The package loads the libraa-client.so that is beside it.
include(GNUInstallDirs)
file(GLOB modules CONFIGURE_DEPENDS raa/*.py raa/py.typed)

# For PYTHONPATH=build/python.
set(package ${PROJECT_BINARY_DIR}/python/raa)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS modules ITEMS ${PROJECT_BINARY_DIR}/libraa-client.so)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

# Wherever the package goes, it is three directories below lib.
file(RELATIVE_PATH library ${CMAKE_INSTALL_PREFIX}/lib/python3/dist-packages/raa ${CMAKE_INSTALL_FULL_LIBDIR}/libraa-client.so.1)
file(CREATE_LINK ${library} ${CMAKE_CURRENT_BINARY_DIR}/libraa-client.so SYMBOLIC)
install(SCRIPT find-site.cmake)
install(FILES ${modules} ${CMAKE_CURRENT_BINARY_DIR}/libraa-client.so DESTINATION "\${python_site}/raa")
