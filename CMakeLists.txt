cmake_minimum_required(VERSION 3.21)
project(
  kinglet
  VERSION 0.1.0
  DESCRIPTION "Trains and runs small neural networks near the processor's peak"
  LANGUAGES CXX)

option(KINGLET_ALWAYS_OPTIMIZE "Compile the library with -O2 whatever the build type" ON)
option(KINGLET_EMBED_ONLY "Give kinglet::embed alone, which needs no other library" OFF)
option(KINGLET_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(KINGLET_BUILD_COMMAND "Build the kinglet command" ${PROJECT_IS_TOP_LEVEL})
set(KINGLET_SIMD_OPTIONS "" CACHE STRING "A list of further compiler options for the kernels")

include(GNUInstallDirs)
include(cmake/compile_options.cmake)
include(cmake/precompiled_headers.cmake)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
  option(KINGLET_BUILD_BENCHMARKS "Build the benchmarks along with the tests" ON)
  option(KINGLET_WERROR "Treat warnings as errors" OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
  add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${KINGLET_WERROR}>:-Werror>)
else()
  # A parent's choice of warnings must not stop our sources from compiling.
  add_compile_options(-Wno-error)
endif()

include(cmake/header_only.cmake)
if(NOT KINGLET_EMBED_ONLY)
  find_package(hwy REQUIRED)
  find_package(fmt REQUIRED)
  find_package(nlohmann_json 3.9 REQUIRED)
  include(cmake/inference.cmake)
  include(cmake/full_library.cmake)
endif()

if(KINGLET_INSTALL)
  include(cmake/install.cmake)
endif()

if(NOT TARGET kinglet)
  return()
endif()

# The networks of the self-test, which tests and benchmarks share. Users' programs do without them.
if(PROJECT_IS_TOP_LEVEL OR KINGLET_BUILD_COMMAND)
  file(GLOB network_sources CONFIGURE_DEPENDS src/cli/networks/*.cpp)
  add_library(kinglet_networks STATIC EXCLUDE_FROM_ALL ${network_sources})
  target_include_directories(kinglet_networks PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(kinglet_networks PUBLIC kinglet::kinglet PRIVATE fmt::fmt)
  kinglet_join_folders(kinglet_networks)
endif()

if(KINGLET_BUILD_COMMAND)
  add_subdirectory(src/cli)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(BUILD_TESTING)
    enable_testing()
    include(cmake/mpi.cmake)
    include(cmake/test_compiler.cmake)
    add_subdirectory(tests)
    add_subdirectory(examples)
    if(KINGLET_BUILD_BENCHMARKS)
      add_subdirectory(bench)
    endif()
  else()
    add_subdirectory(examples EXCLUDE_FROM_ALL)
    find_package(benchmark QUIET)
    if(KINGLET_BUILD_BENCHMARKS AND benchmark_FOUND)
      add_subdirectory(bench EXCLUDE_FROM_ALL)
    endif()
  endif()
  add_subdirectory(bench/compare EXCLUDE_FROM_ALL)
endif()
