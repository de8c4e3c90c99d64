# The GPUs compile kernels/ at run time, so the library carries its text. Included, this file adds
# the rule to the target `kinglet`; the rule then runs it as a script.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE kinglet_kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.h)
  add_custom_command(
    OUTPUT ${PROJECT_BINARY_DIR}/kernel_files.cpp
    COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR}
            -Doutput=${PROJECT_BINARY_DIR}/kernel_files.cpp -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${kinglet_kernel_files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the text of the kernels"
    VERBATIM)
  # On its own, the rule does not wait for what `kinglet` links, and nor do that target's files.
  add_custom_target(kinglet_kernel_text DEPENDS ${PROJECT_BINARY_DIR}/kernel_files.cpp)
  add_dependencies(kinglet kinglet_kernel_text)
  target_sources(kinglet PRIVATE ${PROJECT_BINARY_DIR}/kernel_files.cpp)
  return()
endif()

file(GLOB_RECURSE paths RELATIVE ${root} ${root}/kernels/*.h)
set(rows "")
foreach(path IN LISTS paths)
  file(READ ${root}/${path} text)
  string(APPEND rows "{\"${path}\", R\"kinglet(${text})kinglet\"},\n")
endforeach()

file(WRITE ${output} "// Written by cmake/embed_kernels.cmake.
#include \"src/runtime/gpu/kernel_files.hpp\"

std::span<const kinglet::detail::KernelFile> kinglet::detail::kernel_files() {
  static constexpr KernelFile files[] = {
${rows}};
  return files;
}
")
