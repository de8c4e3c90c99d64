file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT sources)
  return()
endif()

find_package(benchmark REQUIRED)

add_executable(kinglet_bench ${sources})
target_link_libraries(kinglet_bench PRIVATE kinglet_test_support benchmark::benchmark)
kinglet_compile_as_kernels(kinglet_bench)
