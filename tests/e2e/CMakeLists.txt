set(RAA_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, xdist, psutil, msgpack, zmq and selenium")

# These tests mostly wait, so there are more workers than a small machine has cores.
add_test(NAME e2e COMMAND ${RAA_PYTHON} -B -m pytest -q -n 4 --dist loadgroup ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(e2e PROPERTIES ENVIRONMENT RAA_BUILD=${PROJECT_BINARY_DIR} RUN_SERIAL ON TIMEOUT 1200)
