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

# A sanitizer's library does not load into a program that was built without it.
if(BUILD_TESTING AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_subdirectory(c)
endif()

# These train a network, convert it, and build a program from the header.
foreach(name whole_way distortion)
  add_executable(${name}_train ${name}/train.cpp)
  target_link_libraries(${name}_train PRIVATE kinglet::kinglet)
  if(TARGET kinglet_command AND NOT CMAKE_CROSSCOMPILING)
    add_test(
      NAME examples.${name}
      COMMAND ${CMAKE_COMMAND} -E env "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${kinglet_test_flags}"
              ${CMAKE_CURRENT_SOURCE_DIR}/whole_way/run.sh ${PROJECT_BINARY_DIR} ${name})
    set_tests_properties(examples.${name} PROPERTIES LABELS compile)
  endif()
endforeach()
