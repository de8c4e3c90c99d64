# Converted headers and the library's results for them, which scripts/test-embed takes to other
# targets. Here they are compiled as by a compiler with none of GNU's extensions.
add_executable(write_portable_cases write_cases.cpp)
target_link_libraries(write_portable_cases PRIVATE kinglet::kinglet)
add_custom_command(
  OUTPUT expected.hpp pedal.hpp policy.hpp
  COMMAND write_portable_cases ${PROJECT_SOURCE_DIR}/tests/files/version1_model.safetensors
  COMMAND kinglet_command convert pedal.safetensors pedal.hpp > pedal.txt
  COMMAND kinglet_command convert policy.safetensors policy.hpp > policy.txt
  DEPENDS write_portable_cases kinglet_command)

add_executable(portable_app app.cpp expected.hpp)
target_link_libraries(portable_app PRIVATE kinglet::embed)
target_include_directories(portable_app PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(portable_app PRIVATE KINGLET_STANDARD_CXX)
target_compile_options(portable_app PRIVATE -pedantic-errors)
add_test(NAME portable.standard_cxx COMMAND portable_app)
