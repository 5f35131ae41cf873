add_test(NAME spec COMMAND nice ${RAA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py)
