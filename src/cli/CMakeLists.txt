find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kinglet_command ${sources})
target_include_directories(kinglet_command PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(kinglet_command PRIVATE KINGLET_VERSION="${PROJECT_VERSION}")
target_link_libraries(kinglet_command PRIVATE kinglet::kinglet CLI11::CLI11 fmt::fmt)
# A mismatch may be a NaN, which -ffast-math would hide.
target_compile_options(kinglet_command PRIVATE -fno-fast-math)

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
