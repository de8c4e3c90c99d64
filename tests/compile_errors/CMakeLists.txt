# Each file must fail to compile with one error for each of its "// expect:" lines.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_test(
    NAME compile_errors.${name}
    COMMAND
      ${CMAKE_COMMAND} "-DCOMPILER=${CMAKE_CXX_COMPILER}"
      "-DFLAGS=${kinglet_test_flags}" "-DINCLUDE=${PROJECT_SOURCE_DIR}/include"
      "-DSOURCE=${source}" -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_error.cmake)
  set_tests_properties(compile_errors.${name} PROPERTIES LABELS compile)
endforeach()
