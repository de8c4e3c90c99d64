# <kinglet/c.h> from C and from Python. PyTorch gave the expected outputs.
enable_language(C)
add_executable(c_predict predict.c)
set_target_properties(c_predict PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(c_predict PRIVATE kinglet::c)

set(arguments ${PROJECT_SOURCE_DIR}/tests/files/version2_stream.safetensors 1 -2 0.5 3 -1 0)
set(tests examples.c_predict)
add_test(NAME examples.c_predict COMMAND c_predict ${arguments})
find_program(KINGLET_PYTHON python3)
if(KINGLET_PYTHON)
  list(APPEND tests examples.c_stream)
  add_test(NAME examples.c_stream COMMAND ${KINGLET_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/stream.py
                                          $<TARGET_FILE:kinglet_c> ${arguments})
endif()
set_tests_properties(${tests} PROPERTIES PASS_REGULAR_EXPRESSION
                                         "^0.185 ?\n0.158 ?\n0.687 ?\n0.054 ?\n0.080 ?\n0.125 ?\n$")
