find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kinglet_bench ${sources})
target_include_directories(kinglet_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kinglet_bench PRIVATE kinglet_networks benchmark::benchmark hwy::hwy TBB::tbb
                                            fmt::fmt)
# From version 1.8 on, Google Benchmark wants a unit after a time; before, it refuses one.
set(seconds $<$<VERSION_GREATER_EQUAL:${benchmark_VERSION},1.8>:s>)
target_compile_definitions(kinglet_bench PRIVATE KINGLET_SECONDS_SUFFIX="${seconds}")
# Only the files of kernels need optimising: the others spend their time in the library.
set(KINGLET_ALWAYS_OPTIMIZE OFF)
list(PREPEND KINGLET_SIMD_OPTIONS -O2)
kinglet_compile_as_kernels(kinglet_bench)
# A term is put together in its caller, which would show in the smallest step.
set_property(SOURCE objectives.cpp PROPERTY COMPILE_OPTIONS -O1)

# kinglet::embed takes its instruction set from the compiler's flags.
function(kinglet_add_bench_build folder set)
  set(name ${folder}_${set})
  add_library(${name} OBJECT ${folder}/build.cpp)
  target_link_libraries(${name} PRIVATE kinglet::embed)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE KINGLET_BUILD=${name})
  target_compile_options(${name} PRIVATE ${KINGLET_SIMD_OPTIONS} -fno-fast-math -ffp-contract=off
                                         $<$<CXX_COMPILER_ID:GNU>:-fno-ivopts> ${ARGN})
  target_link_libraries(kinglet_bench PRIVATE ${name})
endfunction()

if(KINGLET_TARGETS_X86_64)
  kinglet_add_bench_build(xsimd sse4 -march=westmere -mtune=generic)
  kinglet_add_bench_build(xsimd avx2 -march=haswell -mtune=generic)
  kinglet_add_bench_build(xsimd avx512 -march=skylake-avx512 -mtune=generic)
  kinglet_add_bench_build(headers avx2 -march=haswell -mtune=generic)
  kinglet_add_bench_build(headers avx512 -march=skylake-avx512 -mtune=generic)
  set_target_properties(xsimd_sse4 xsimd_avx512 headers_avx512 PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # lint once
else()
  kinglet_add_bench_build(xsimd neon)
  kinglet_add_bench_build(headers neon)
endif()

if(NOT BUILD_TESTING)
  return()
endif()

# Rows find their parts by stage and by name, so a change of the schedule can leave one with none.
add_test(NAME bench.rows_run
         COMMAND kinglet_bench --benchmark_min_time=0${seconds} --benchmark_repetitions=2
                 "--benchmark_filter=^(kernel|library)/(sse4|neon)/|/65_to_17/|/tiny/|_one/mlp784|^(stream|header)/")
set_tests_properties(bench.rows_run PROPERTIES FAIL_REGULAR_EXPRESSION "ERROR OCCURRED")

# <kinglet/bench.hpp> is tested from an installed tree, by scripts/test-packaging.
if(TARGET kinglet_command)
  add_test(NAME bench.command
           COMMAND kinglet_command bench --batch 3 --threads 1 --seconds 0
                   ${PROJECT_SOURCE_DIR}/tests/files/version1_model.safetensors)
  set_tests_properties(
    bench.command PROPERTIES PASS_REGULAR_EXPRESSION
                             "weight_gradient.*A step of 3 samples on 1 thread .*Predicting")
endif()
