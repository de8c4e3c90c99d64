# The workers of scripts/compare, which names them: no other build compiles them.

add_library(compare_worker STATIC worker.cpp)
target_compile_features(compare_worker PUBLIC cxx_std_20)
target_compile_options(compare_worker PUBLIC -O2)
target_include_directories(compare_worker PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(compare_worker PUBLIC nlohmann_json::nlohmann_json)

add_executable(kinglet_worker kinglet_worker.cpp kinglet_problem.cpp)
target_link_libraries(kinglet_worker PRIVATE compare_worker kinglet_networks fmt::fmt)
string(REPLACE GNU GCC compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_compile_definitions(kinglet_worker PRIVATE KINGLET_VERSION="${PROJECT_VERSION}"
                                                  KINGLET_COMPILER="${compiler}")

find_library(DNNL_LIBRARY dnnl)
if(DNNL_LIBRARY)
  add_executable(onednn_worker onednn_worker.cpp onednn_pass.cpp)
  target_link_libraries(onednn_worker PRIVATE compare_worker ${DNNL_LIBRARY})
endif()

# A conda environment. Its library needs the C++ library beside it, which is newer than Debian's.
set(KINGLET_COMPARE_ONNXRUNTIME "" CACHE PATH "The prefix of ONNX Runtime, for scripts/compare")
if(KINGLET_COMPARE_ONNXRUNTIME)
  add_executable(onnxruntime_worker onnxruntime_worker.cpp)
  target_include_directories(onnxruntime_worker SYSTEM
                             PRIVATE ${KINGLET_COMPARE_ONNXRUNTIME}/include/onnxruntime/core/session)
  target_link_directories(onnxruntime_worker PRIVATE ${KINGLET_COMPARE_ONNXRUNTIME}/lib)
  target_link_libraries(onnxruntime_worker PRIVATE compare_worker onnxruntime)
endif()
