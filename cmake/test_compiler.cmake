# kinglet_test_flags: for the tests that call the compiler themselves, quoted as for a shell. Apple's
# Clang needs to be told of the SDK, and does not search Homebrew's folders.
find_path(KINGLET_BENCHMARK_INCLUDE_DIR benchmark/benchmark.h)

set(kinglet_test_flags "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
if(CMAKE_OSX_SYSROOT)
  string(APPEND kinglet_test_flags " -isysroot '${CMAKE_OSX_SYSROOT}'")
endif()
foreach(folder IN LISTS KINGLET_XSIMD_INCLUDE_DIR KINGLET_BENCHMARK_INCLUDE_DIR MPI_CXX_INCLUDE_DIRS)
  if(folder)
    string(APPEND kinglet_test_flags " -idirafter '${folder}'")
  endif()
endforeach()
