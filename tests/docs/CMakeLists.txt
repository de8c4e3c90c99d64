# Every ```cpp block of README.md and docs/ must compile. Without MPI, its block is left out.
add_test(
  NAME docs.code_compiles
  COMMAND
    ${CMAKE_COMMAND} "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${kinglet_test_flags}"
    "-DROOT=${PROJECT_SOURCE_DIR}" "-DWITH_MPI=$<BOOL:${MPI_CXX_FOUND}>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/compile.cmake)
set_tests_properties(docs.code_compiles PROPERTIES LABELS compile)
