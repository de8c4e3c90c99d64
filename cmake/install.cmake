include(CMakePackageConfigHelpers)

get_target_property(kinglet_library_type kinglet TYPE)
set(kinglet_cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kinglet)

install(TARGETS kinglet kinglet_embed EXPORT kinglet-targets)
# In the checkout, include/kinglet/detail/kernels is a link to kernels/. The installed copy has the
# xsimd policy alone, and none of the lists that need the checkout's include path.
install(DIRECTORY include/kinglet TYPE INCLUDE REGEX "/detail/kernels$" EXCLUDE)
install(DIRECTORY kernels DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kinglet/detail
        PATTERN lanes EXCLUDE PATTERN all.h EXCLUDE)
install(FILES kernels/lanes/host.h kernels/lanes/xsimd.h kernels/lanes/xsimd_vector.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kinglet/detail/kernels/lanes)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kinglet)

# find_package(kinglet)
install(EXPORT kinglet-targets NAMESPACE kinglet:: DESTINATION ${kinglet_cmake_dir})
configure_file(cmake/kinglet-config.cmake.in kinglet-config.cmake @ONLY)
write_basic_package_version_file(kinglet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kinglet-config.cmake cmake/find_libraries.cmake
              ${PROJECT_BINARY_DIR}/kinglet-config-version.cmake DESTINATION ${kinglet_cmake_dir})

# pkg-config. Paths are relative to the file, so that `cmake --install --prefix` works.
file(RELATIVE_PATH pc_include_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# The dependencies are named as libraries: `Requires` would pass their compiler flags on to users.
set(pc_dependencies
    "-L$<TARGET_LINKER_FILE_DIR:hwy::hwy> -lhwy"
    "-L$<TARGET_LINKER_FILE_DIR:TBB::tbb> -ltbb"
    "-L$<TARGET_LINKER_FILE_DIR:fmt::fmt> -lfmt"
    "-L$<TARGET_LINKER_FILE_DIR:kinglet::libzip> -lzip"
    "-L$<TARGET_LINKER_FILE_DIR:kinglet::libutf8proc> -lutf8proc"
    "-lz -pthread")
if(TARGET kinglet::libiconv)
  list(APPEND pc_dependencies "-L$<TARGET_LINKER_FILE_DIR:kinglet::libiconv> -liconv")
endif()
if(CMAKE_DL_LIBS)
  list(APPEND pc_dependencies -l${CMAKE_DL_LIBS})
endif()
list(JOIN pc_dependencies " " pc_dependencies)
if(kinglet_library_type STREQUAL "STATIC_LIBRARY")
  set(pc_libs ${pc_dependencies})
else()
  set(pc_libs "")
endif()
configure_file(cmake/kinglet.pc.in kinglet.pc.in @ONLY)
file(GENERATE OUTPUT pkgconfig$<CONFIG>/kinglet.pc INPUT ${PROJECT_BINARY_DIR}/kinglet.pc.in)
install(FILES ${PROJECT_BINARY_DIR}/pkgconfig$<CONFIG>/kinglet.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
