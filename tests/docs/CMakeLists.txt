# Every ```cpp block of README.md and docs/ must compile. Without MPI, its block is left out.
add_test(
  NAME docs.code_compiles
  COMMAND
    ${CMAKE_COMMAND} "-DCOMPILER=${CMAKE_CXX_COMPILER}"
    "-DFLAGS=${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}" "-DSYSROOT=${CMAKE_OSX_SYSROOT}"
    "-DROOT=${PROJECT_SOURCE_DIR}" "-DWITH_MPI=$<BOOL:${MPI_CXX_FOUND}>"
    "-DSYSTEM_INCLUDES=${MPI_CXX_INCLUDE_DIRS}" -P ${CMAKE_CURRENT_SOURCE_DIR}/compile.cmake)
set_tests_properties(docs.code_compiles PROPERTIES LABELS compile)
