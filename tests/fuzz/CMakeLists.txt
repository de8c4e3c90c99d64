# A project of its own, which scripts/fuzz builds with Clang. Only the code that reads files is
# compiled again, with instrumentation. The kernels and the rest come from the ordinary library.
cmake_minimum_required(VERSION 3.21)
project(kinglet_fuzz LANGUAGES CXX)

set(KINGLET_LIBRARY "" CACHE FILEPATH "The libkinglet.a of an ordinary build")
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${root}/cmake/precompiled_headers.cmake)
set(KINGLET_ONNX ON CACHE STRING "")
include(${root}/cmake/find_onnx.cmake)

set(CMAKE_CXX_STANDARD 20)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
# Clang 17 and earlier name constrained templates as GCC 12 does.
add_compile_options(-O1 -gline-tables-only -fclang-abi-compat=17 -fsanitize=fuzzer-no-link
                    ${sanitizers} -fno-sanitize=vptr,object-size,null,pointer-overflow)
add_compile_definitions(_GLIBCXX_ASSERTIONS KINGLET_VERSION="0")
add_link_options(-fsanitize=fuzzer ${sanitizers})
include_directories(${root} ${root}/include)

# instrument(NAME PATTERN...)
# Name whole folders: the ordinary library has one object for each, which cannot be linked in part.
function(instrument name)
  list(TRANSFORM ARGN PREPEND ${root}/src/)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/(unavailable|split|[a-z_]*_simd)\\.cpp$")
  add_library(${name} OBJECT ${sources})
  if(name STREQUAL "readers")
    kinglet_precompile(${name})
  else()
    target_precompile_headers(${name} REUSE_FROM readers)
  endif()
endfunction()

instrument(readers base/*.cpp data/*.cpp)
instrument(models formats/safetensors/*.cpp graph/*.cpp training/*.cpp prediction/*.cpp)
instrument(converter cli/convert/*.cpp formats/amps/*.cpp formats/header/*.cpp formats/onnx/*.cpp)
target_link_libraries(converter PUBLIC kinglet_onnx)

# fuzz_target(NAME INSTRUMENTED_LIBRARY...)
function(fuzz_target name)
  file(GLOB sources ${name}_*.cpp)
  add_executable(${name} ${sources})
  target_precompile_headers(${name} REUSE_FROM readers)
  target_link_libraries(${name} PRIVATE ${ARGN} ${KINGLET_LIBRARY} hwy tbb fmt z zip utf8proc)
endfunction()

fuzz_target(csv readers)
fuzz_target(idx readers)
fuzz_target(npy readers)
fuzz_target(model models)
fuzz_target(onnx converter models)
fuzz_target(amp converter models)
