# gpu_tests runs under the stand-ins, in the environment that scripts/emulate-gpu would give it.

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../interface/*_on_device_test.cpp)
add_executable(gpu_tests ${sources} ../interface/common.cpp)
add_dependencies(gpu_tests kinglet_standins)
target_link_libraries(gpu_tests PRIVATE kinglet_test_support kinglet_standin_paths
                                        GTest::gtest_main ${CMAKE_DL_LIBS})
kinglet_precompile_test(gpu_tests)

# For scripts/check-cuda.
add_executable(compile_for_cuda tools/compile_for_cuda.cpp)
target_link_libraries(compile_for_cuda PRIVATE kinglet_networks fmt::fmt)

find_path(KINGLET_CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
          PATH_SUFFIXES include)
if(KINGLET_CUDA_HEADERS)
  # Searched last, since a toolkit's folder may hold its own copies of other libraries.
  set_source_files_properties(cuda_declarations_test.cpp
                              PROPERTIES COMPILE_OPTIONS "-idirafter;${KINGLET_CUDA_HEADERS}")
endif()

gtest_discover_tests(
  gpu_tests
  TEST_PREFIX gpu.
  NO_PRETTY_VALUES
  DISCOVERY_MODE PRE_TEST
  DISCOVERY_TIMEOUT 60
  PROPERTIES LABELS gpu
             ENVIRONMENT KINGLET_NVRTC=${kinglet_standins_BINARY_DIR}/libkinglet_standins.so
             ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${kinglet_standins_BINARY_DIR})
