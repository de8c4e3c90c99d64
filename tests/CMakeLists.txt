set(KINGLET_GOOGLETEST_SOURCE "" CACHE PATH "Build GoogleTest from this folder of its source")
if(KINGLET_GOOGLETEST_SOURCE)
  set(INSTALL_GTEST OFF)
  add_subdirectory(${KINGLET_GOOGLETEST_SOURCE} googletest EXCLUDE_FROM_ALL)
  foreach(library gtest gtest_main gmock)
    target_compile_options(${library} PRIVATE -w)
  endforeach()
else()
  find_package(GTest REQUIRED)
endif()
find_package(Eigen3 REQUIRED NO_MODULE)
include(GoogleTest)

# The references do most of the tests' arithmetic, so they alone are worth optimising.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(kinglet_test_support STATIC ${support_sources})
kinglet_default_optimization(kinglet_test_support -O1)
kinglet_join_folders(kinglet_test_support)
target_include_directories(kinglet_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(kinglet_test_support
                           PUBLIC KINGLET_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(
  kinglet_test_support PUBLIC kinglet_networks GTest::gtest GTest::gmock Eigen3::Eigen hwy::hwy
                              TBB::tbb fmt::fmt ZLIB::ZLIB)

# Each folder that holds *_test.cpp files becomes one program, <folder>_tests.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders convert gpu)

set(KINGLET_PROPERTY_TESTS AUTO CACHE STRING "The tests that need RapidCheck: AUTO, ON or OFF")
if(KINGLET_PROPERTY_TESTS STREQUAL "AUTO")
  find_package(rapidcheck QUIET)
elseif(KINGLET_PROPERTY_TESTS)
  find_package(rapidcheck REQUIRED)
endif()
if(NOT TARGET rapidcheck)
  message(STATUS "Without RapidCheck, the property tests are left out")
  list(REMOVE_ITEM folders properties)
endif()

foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE kinglet_test_support GTest::gtest_main)
  kinglet_precompile_test(${folder}_tests)
  gtest_discover_tests(
    ${folder}_tests
    TEST_PREFIX ${folder}.
    NO_PRETTY_VALUES
    DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60)
endforeach()

# The interface's tests run on the widest instruction set, and here on each of the others.
if(KINGLET_TARGETS_X86_64)
  foreach(set baseline sse4 avx2)
    add_test(NAME interface.on_${set} COMMAND interface_tests --gtest_brief=1
                                              --gtest_filter=-HeavyDataSet.*)
    set_tests_properties(interface.on_${set} PROPERTIES ENVIRONMENT KINGLET_ISA=${set})
  endforeach()
endif()

if(TARGET properties_tests)
  target_link_libraries(properties_tests PRIVATE rapidcheck)
endif()

add_subdirectory(prediction/embed)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/CMakeLists.txt)
  add_subdirectory(compile_errors)
endif()

option(KINGLET_GPU_TESTS "Test CUDA and Metal under stand-ins, where those can be built" ON)
# The tests' environment needs CMake 3.22.
if(KINGLET_GPU_TESTS AND NOT CMAKE_CROSSCOMPILING AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.22)
  add_subdirectory(standins)
  if(TARGET kinglet_standins)
    add_subdirectory(gpu)
  endif()
endif()

if(KINGLET_MPI_TESTS AND MPI_CXX_FOUND)
  add_subdirectory(mpi)
endif()

if(TARGET kinglet_command AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(portable)
endif()

if(TARGET kinglet_convert)
  add_subdirectory(convert)
endif()

add_subdirectory(docs)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(guest)
endif()

# Never built: this only tells clang-tidy how to compile what scripts/fuzz builds.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(kinglet_fuzz_sources OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(kinglet_fuzz_sources PRIVATE kinglet_test_support)
target_compile_definitions(kinglet_fuzz_sources PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
