find_package(CLI11 REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/find_onnx.cmake)

# The converter is a library of its own so that tests can link it.
file(GLOB sources CONFIGURE_DEPENDS convert/*.cpp ../formats/amps/*.cpp ../formats/header/*.cpp
     ../formats/onnx/*.cpp)
if(TARGET kinglet_onnx)
  list(FILTER sources EXCLUDE REGEX "/unavailable\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "_protobuf\\.cpp$")
endif()
add_library(kinglet_convert STATIC ${sources})
target_include_directories(kinglet_convert PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(kinglet_convert PUBLIC KINGLET_VERSION="${PROJECT_VERSION}")
target_link_libraries(kinglet_convert PUBLIC kinglet::kinglet fmt::fmt
                      PRIVATE $<TARGET_NAME_IF_EXISTS:kinglet_onnx>)
kinglet_default_optimization(kinglet_convert -O1)
kinglet_precompile(kinglet_convert)
# A weight or a mismatch may be a NaN, which -ffast-math would hide.
target_compile_options(kinglet_convert PUBLIC -fno-fast-math)
target_link_options(kinglet_convert PUBLIC -fno-fast-math)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kinglet_command ${sources})
target_link_libraries(kinglet_command PRIVATE kinglet_convert kinglet_networks CLI11::CLI11)
kinglet_join_folders(kinglet_command)

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(
  kinglet_command
  PROPERTIES OUTPUT_NAME kinglet
             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
             INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_libraries}
             INSTALL_RPATH_USE_LINK_PATH ON)

if(KINGLET_INSTALL)
  install(TARGETS kinglet_command)
endif()
