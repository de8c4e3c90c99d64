# Not named *_tests, since it must be started by mpirun.
add_executable(mpi_ranks ranks.cpp)
target_link_libraries(mpi_ranks PRIVATE kinglet_test_support MPI::MPI_CXX)
foreach(ranks 2 3)
  kinglet_add_mpi_test(mpi.${ranks}_ranks ${ranks} mpi_ranks --gtest_brief=1)
endforeach()
