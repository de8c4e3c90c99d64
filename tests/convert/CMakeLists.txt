file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(TARGET kinglet_onnx)
  list(FILTER sources EXCLUDE REGEX "/unavailable_test\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/onnx_(file|cases)_test\\.cpp$")
endif()
add_executable(convert_tests ${sources})
target_link_libraries(convert_tests PRIVATE kinglet_convert kinglet_test_support GTest::gtest_main)
kinglet_precompile(convert_tests <gmock/gmock.h> <gtest/gtest.h>)
# The scripts look for test programs there.
set_target_properties(convert_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

find_path(KINGLET_ONNX_TEST_DATA node/test_abs/model.onnx PATHS /usr/share/libonnx-testdata/data)
target_compile_definitions(convert_tests PRIVATE KINGLET_ONNX_CASES="${KINGLET_ONNX_TEST_DATA}")

# The headers that `kinglet convert` writes are compiled into a test, so the build has to run it.
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(write_models header/write_models.cpp)
  target_link_libraries(write_models PRIVATE kinglet_convert kinglet_test_support)
  add_custom_command(
    OUTPUT amp.hpp branching.hpp everything.hpp precise.hpp weightless.hpp
    COMMAND write_models
    COMMAND kinglet_command convert amp.nam amp.hpp --window 40 > amp.txt
    COMMAND kinglet_command convert amp.nam amp.safetensors --window 40 > amp.txt
    COMMAND kinglet_command convert branching.safetensors branching.hpp > branching.txt
    COMMAND kinglet_command convert everything.safetensors everything.hpp > everything.txt
    COMMAND kinglet_command convert precise.safetensors precise.hpp > precise.txt
    COMMAND kinglet_command convert weightless.safetensors weightless.hpp > weightless.txt
    DEPENDS write_models kinglet_command)
  target_sources(convert_tests PRIVATE header/generated_test.cpp everything.hpp)
  target_include_directories(convert_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(convert_tests PRIVATE KINGLET_GENERATED="${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(convert_tests PRIVATE kinglet::embed)
endif()

gtest_discover_tests(convert_tests TEST_PREFIX convert. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60)
