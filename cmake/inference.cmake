# What opens and runs a saved model: kinglet::inference, and the shared library kinglet::c. Its files
# are compiled once, for these two and for the full library. They may call no others, which
# tests/guest checks.

file(
  GLOB kinglet_inference_sources CONFIGURE_DEPENDS
  src/base/abi_check.cpp
  src/base/file_or_bytes.cpp
  src/base/flush_subnormals.cpp
  src/expression/*.cpp
  src/graph/make_plan.cpp
  src/graph/spelling.cpp
  src/runtime/cpu/instruction_set.cpp
  src/runtime/cpu/program*.cpp
  src/model/layout_check.cpp
  src/formats/safetensors/*.cpp
  src/prediction/*.cpp
  src/c/*.cpp)
list(FILTER kinglet_inference_sources EXCLUDE REGEX "(_writer|/tiles)\\.cpp$")

add_library(kinglet_predict OBJECT ${kinglet_inference_sources})
add_library(kinglet_no_tiles OBJECT EXCLUDE_FROM_ALL src/inference/no_tiles.cpp)
foreach(target kinglet_predict kinglet_no_tiles)
  kinglet_compile_as_library(${target})
  # So that a plug-in keeps only what it calls.
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
endforeach()
kinglet_precompile(kinglet_predict)
set_target_properties(kinglet_no_tiles PROPERTIES CXX_VISIBILITY_PRESET hidden)

set(kinglet_inference_objects $<TARGET_OBJECTS:kinglet_predict> $<TARGET_OBJECTS:kinglet_no_tiles>)
add_library(kinglet_inference STATIC ${kinglet_inference_objects})
add_library(kinglet_c SHARED ${kinglet_inference_objects})
foreach(name inference c)
  add_library(kinglet::${name} ALIAS kinglet_${name})
  target_include_directories(kinglet_${name} INTERFACE ${kinglet_include_folders})
  target_link_libraries(kinglet_${name} PRIVATE hwy::hwy fmt::fmt)
  set_target_properties(kinglet_${name} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME kinglet-${name})
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT KINGLET_INSTALL)
    set_target_properties(kinglet_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
target_compile_features(kinglet_inference INTERFACE cxx_std_20)
kinglet_link_as_library(kinglet_c)

# The linker hides the symbols, not the compiler. The full library exports the same objects, and
# -fvisibility would leave those of the standard library, some of which prevent unloading.
if(APPLE)
  set(kinglet_inference_link_options -Wl,-dead_strip
                                     -Wl,-load_hidden,$<TARGET_FILE:kinglet::inference>)
  target_link_options(kinglet_c PRIVATE LINKER:-dead_strip LINKER:-exported_symbol,_kinglet_*)
else()
  set(kinglet_inference_link_options -Wl,--gc-sections
                                     -Wl,--exclude-libs,$<TARGET_FILE_NAME:kinglet::inference>)
  target_link_options(kinglet_c PRIVATE LINKER:--gc-sections
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/c/exports.map)
endif()
target_link_options(kinglet_inference INTERFACE ${kinglet_inference_link_options})
# Windows does not bring MinGW's own libraries.
if(MINGW)
  target_link_options(kinglet_c PRIVATE -static)
endif()
