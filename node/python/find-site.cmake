# Sets `python_site` to the directory below the prefix in which the system's Python looks for packages. It runs at
# install time, since `cmake --install --prefix` may move the prefix.
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
execute_process(COMMAND /usr/bin/python3 -I -c [[
import os, site, sys
for directory in [*site.getsitepackages(), site.getusersitepackages()]:
    relative = os.path.relpath(directory, sys.argv[1])
    if relative.startswith("lib/"):
        print(relative, end="")
        break
]] "${prefix}" OUTPUT_VARIABLE python_site)

if(NOT python_site)
  set(python_site lib/python3/dist-packages)
  if(NOT prefix STREQUAL "/usr")
    message(STATUS "To import raa in Python, add ${prefix}/${python_site} to PYTHONPATH")
  endif()
endif()
