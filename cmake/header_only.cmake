# kinglet::embed: the headers alone. They use xsimd if it is there.
# The folder is looked up directly, since Debian's xsimd package file asks to link xtl.
find_path(KINGLET_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp)

add_library(kinglet_embed INTERFACE)
add_library(kinglet::embed ALIAS kinglet_embed)
set_target_properties(kinglet_embed PROPERTIES EXPORT_NAME embed)
target_compile_features(kinglet_embed INTERFACE cxx_std_20)
# The compiler plans the network, and Clang's own limit on that work is a few hundred layers.
target_compile_options(
  kinglet_embed INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,Clang,AppleClang>:-fconstexpr-steps=100000000>)
target_include_directories(kinglet_embed INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(KINGLET_XSIMD_INCLUDE_DIR)
  target_include_directories(kinglet_embed SYSTEM
                             INTERFACE $<BUILD_INTERFACE:${KINGLET_XSIMD_INCLUDE_DIR}>)
endif()
