# The library does not need MPI. Its tests and its example are built where MPI is found.
option(KINGLET_MPI_TESTS "Build the MPI tests and example, where MPI is installed" ON)
if(KINGLET_MPI_TESTS AND NOT CMAKE_CROSSCOMPILING)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()

# kinglet_add_mpi_test(NAME RANKS TARGET [ARGUMENT...])
# Open MPI is told to keep to shared memory on this machine, however few its cores and whoever runs it.
function(kinglet_add_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                $<TARGET_FILE:${target}> ${ARGN})
  set(environment
      OMPI_ALLOW_RUN_AS_ROOT=1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_pml=ob1
      OMPI_MCA_btl=self,vader
      OMPI_MCA_btl_vader_single_copy_mechanism=none
      OMPI_MCA_plm=isolated
      OMPI_MCA_oob_tcp_if_include=127.0.0.1/8
      OMPI_MCA_mpi_yield_when_idle=1
      OMPI_MCA_hwloc_base_binding_policy=none
      OMPI_MCA_rmaps_base_oversubscribe=1
      PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  set_tests_properties(${name} PROPERTIES LABELS mpi TIMEOUT 120 ENVIRONMENT "${environment}"
                                          RESOURCE_LOCK mpi)
endfunction()
