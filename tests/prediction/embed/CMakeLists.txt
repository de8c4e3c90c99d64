# prediction_tests holds the library, and kinglet::embed as compiled with each of these flags.
function(kinglet_add_embed_build name)
  add_library(${name} OBJECT build.cpp)
  target_link_libraries(${name} PRIVATE kinglet::embed)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE KINGLET_BUILD=${name})
  target_compile_options(${name} PRIVATE -O2 -fno-exceptions -fno-rtti ${KINGLET_SIMD_OPTIONS} ${ARGN})
  if(ARGN)  # lint the file once
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
  target_link_libraries(prediction_tests PRIVATE ${name})
endfunction()

kinglet_add_embed_build(plain_build)
kinglet_add_embed_build(fast_math_build -ffast-math -DKINGLET_NO_XSIMD)
kinglet_add_embed_build(standard_build -O0 -DKINGLET_STANDARD_CXX)
if(KINGLET_TARGETS_X86_64)
  kinglet_add_embed_build(avx2_build -march=haswell -ffast-math)
  kinglet_add_embed_build(avx512_build -march=skylake-avx512)
endif()

# It stands beside the other test programs, where the emulators' scripts look for them.
add_executable(embed_alone_tests alone.cpp)
target_link_libraries(embed_alone_tests PRIVATE kinglet::embed)
target_compile_options(embed_alone_tests PRIVATE -fno-exceptions -fno-rtti -D_GLIBCXX_DEBUG)
set_target_properties(embed_alone_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                   ${PROJECT_BINARY_DIR}/tests)
add_test(NAME prediction.embed_alone COMMAND embed_alone_tests)
