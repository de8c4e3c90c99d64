# A user's project. scripts/test-packaging copies it out of the checkout and builds it there.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES C CXX)

# Turns BUILD_TESTING on, which must not bring in Kinglet's tests.
include(CTest)

if(KINGLET_URL)
  include(FetchContent)
  FetchContent_Declare(kinglet GIT_REPOSITORY ${KINGLET_URL} GIT_TAG main)
  FetchContent_MakeAvailable(kinglet)
else()
  find_package(kinglet 0.1 REQUIRED)
endif()

if(NOT INFERENCE_ONLY)
  add_executable(user user.cpp)
  target_link_libraries(user PRIVATE kinglet::kinglet)
endif()

add_library(plug_in MODULE plug_in.cpp)
target_link_libraries(plug_in PRIVATE kinglet::inference)
set_target_properties(plug_in PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
add_executable(host host.cpp)
target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})

add_executable(predict ${KINGLET_EXAMPLES}/c/predict.c)
target_link_libraries(predict PRIVATE kinglet::c)

add_executable(embedded EXCLUDE_FROM_ALL embedded.cpp)
target_link_libraries(embedded PRIVATE kinglet::embed)

if(WITH_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(benchmarked benchmarked.cpp)
  target_link_libraries(benchmarked PRIVATE kinglet::kinglet benchmark::benchmark_main)
endif()
