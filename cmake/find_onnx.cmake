# Defines the target kinglet_onnx if ONNX's protobuf classes are there and can be linked.
set(KINGLET_ONNX AUTO CACHE STRING "Whether the command reads and writes ONNX: AUTO, ON or OFF")
if(NOT KINGLET_ONNX)
  return()
endif()

# Protobuf's own package also names the libraries that it needs, but Debian has only CMake's module.
find_package(Protobuf CONFIG QUIET)
if(NOT TARGET protobuf::libprotobuf)
  find_package(Protobuf MODULE QUIET)
endif()
# Not ONNX's package: it insists on programs and libraries that are not needed here.
find_path(KINGLET_ONNX_INCLUDE_DIR onnx/onnx-ml.pb.h)
find_library(KINGLET_ONNX_LIBRARY onnx_proto)

set(definitions ONNX_ML=1 ONNX_NAMESPACE=onnx)
if(TARGET protobuf::libprotobuf AND KINGLET_ONNX_INCLUDE_DIR AND KINGLET_ONNX_LIBRARY)
  # They may be made for another standard library or processor, or lack descriptors.
  include(CheckCXXSourceCompiles)
  include(CMakePushCheckState)
  cmake_push_check_state(RESET)
  set(CMAKE_CXX_STANDARD 20)
  list(TRANSFORM definitions PREPEND -D OUTPUT_VARIABLE CMAKE_REQUIRED_DEFINITIONS)
  set(CMAKE_REQUIRED_INCLUDES ${KINGLET_ONNX_INCLUDE_DIR})
  set(CMAKE_REQUIRED_LIBRARIES ${KINGLET_ONNX_LIBRARY} protobuf::libprotobuf)
  check_cxx_source_compiles(
    [[#include <onnx/onnx_pb.h>
      int main() { return onnx::ModelProto().ParseFromString("") && onnx::ModelProto::descriptor(); }]]
    KINGLET_ONNX_LINKS)
  unset(CMAKE_CXX_STANDARD)
  cmake_pop_check_state()
endif()

if(KINGLET_ONNX_LINKS)
  add_library(kinglet_onnx INTERFACE)
  target_compile_definitions(kinglet_onnx INTERFACE ${definitions})
  target_include_directories(kinglet_onnx SYSTEM INTERFACE ${KINGLET_ONNX_INCLUDE_DIR})
  target_link_libraries(kinglet_onnx INTERFACE ${KINGLET_ONNX_LIBRARY} protobuf::libprotobuf)
elseif(KINGLET_ONNX STREQUAL "AUTO")
  message(STATUS "ONNX or Protobuf is missing or does not link: kinglet convert will lack .onnx")
else()
  message(FATAL_ERROR "KINGLET_ONNX is on, but ONNX or Protobuf is missing or does not link")
endif()
