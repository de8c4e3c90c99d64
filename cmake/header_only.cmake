# kinglet::embed: the headers alone. Without xsimd the library still builds, and only
# <kinglet/embed.hpp> does not compile.
find_package(xsimd QUIET)

add_library(kinglet_embed INTERFACE)
add_library(kinglet::embed ALIAS kinglet_embed)
set_target_properties(kinglet_embed PROPERTIES EXPORT_NAME embed)
target_compile_features(kinglet_embed INTERFACE cxx_std_20)
target_include_directories(kinglet_embed INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(TARGET xsimd)
  target_link_libraries(kinglet_embed INTERFACE $<BUILD_INTERFACE:xsimd>)
endif()
