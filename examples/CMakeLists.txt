# Each file is one program. All but the long ones are tests too: they fail if they do not learn.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kinglet::kinglet)
  kinglet_default_optimization(${name} -O1)
  if(name MATCHES "^(burgers|soft_actor_critic)$")
    add_test(NAME examples.${name} COMMAND ${name} short)
  elseif(NOT name MATCHES "^(lenet|opnorm|resnet)$")
    add_test(NAME examples.${name} COMMAND ${name})
  endif()
endforeach()
target_link_libraries(many_models PRIVATE TBB::tbb)

if(KINGLET_MPI_TESTS AND MPI_CXX_FOUND)
  add_executable(several_machines mpi/several_machines.cpp)
  target_link_libraries(several_machines PRIVATE kinglet::kinglet MPI::MPI_CXX)
  kinglet_add_mpi_test(examples.several_machines 3 several_machines)
endif()

add_executable(whole_way_train whole_way/train.cpp)
target_link_libraries(whole_way_train PRIVATE kinglet::kinglet)
if(TARGET kinglet_command AND KINGLET_XSIMD_INCLUDE_DIR AND NOT CMAKE_CROSSCOMPILING)
  add_test(
    NAME examples.whole_way
    COMMAND ${CMAKE_COMMAND} -E env "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${kinglet_test_flags}"
            ${CMAKE_CURRENT_SOURCE_DIR}/whole_way/run.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(examples.whole_way PROPERTIES LABELS compile)
endif()
