# One library that stands in for all those that the CUDA and Metal drivers load. scripts/emulate-gpu
# can build this folder on its own. Where it cannot be built, there is no target kinglet_standins.
cmake_minimum_required(VERSION 3.21)
project(kinglet_standins LANGUAGES CXX)

find_program(KINGLET_CLANG clang-19)
find_package(Boost QUIET CONFIG COMPONENTS context)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT KINGLET_CLANG OR NOT TARGET Boost::context)
  set(note "The stand-ins for CUDA and Metal need Linux, clang-19 and Boost.Context")
  if(PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR ${note})
  endif()
  message(STATUS "${note}: leaving out tests/gpu")
  return()
endif()

# C++ for OpenCL with no extensions refuses `double` and wrong address spaces, as Metal does.
set(metal_options
    "-x clcpp -cl-std=clc++2021 -cl-no-stdinc -Xclang -cl-ext=-all,+__opencl_c_generic_address_space -Werror"
)
add_library(kinglet_standin_paths INTERFACE)
target_compile_definitions(
  kinglet_standin_paths
  INTERFACE STANDIN_CLANG="${KINGLET_CLANG}"
            STANDIN_FOLDER="${PROJECT_BINARY_DIR}"
            STANDIN_METAL_OPTIONS="${metal_options}"
            STANDIN_SHIMS="${PROJECT_SOURCE_DIR}/shims")

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kinglet_standins SHARED ${sources} ${root}src/base/flush_subnormals.cpp)
target_compile_features(kinglet_standins PRIVATE cxx_std_20)
target_include_directories(kinglet_standins PRIVATE ${root} ${root}/include)
target_link_libraries(kinglet_standins PRIVATE kinglet_standin_paths Boost::context ${CMAKE_DL_LIBS})
set_target_properties(
  kinglet_standins PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                              LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
# All the time goes into these.
set_source_files_properties(profiler.cpp races.cpp warp.cpp PROPERTIES COMPILE_OPTIONS -O2)

# NVRTC's name is not among them, so that tests can still find the real one. KINGLET_NVRTC selects ours.
foreach(name libcuda.so.1 libobjc.A.dylib Foundation CoreGraphics Metal)
  file(CREATE_LINK libkinglet_standins.so ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
endforeach()
