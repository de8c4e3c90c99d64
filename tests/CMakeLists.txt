find_package(GTest REQUIRED)

# Each folder that holds *_test.cpp files becomes one program, <folder>_tests.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

add_library(kinglet_test_support STATIC ${support_sources})
target_include_directories(kinglet_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(kinglet_test_support PUBLIC -Wall -Wextra -Wconversion)
target_compile_definitions(kinglet_test_support
                           PUBLIC KINGLET_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(kinglet_test_support PUBLIC kinglet::kinglet GTest::gtest GTest::gmock
                                                  fmt::fmt TBB::tbb ZLIB::ZLIB)

foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE kinglet_test_support GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endforeach()
