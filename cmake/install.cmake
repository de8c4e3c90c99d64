include(CMakePackageConfigHelpers)

set(kinglet_cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kinglet)

install(TARGETS kinglet_embed EXPORT kinglet-targets)
if(KINGLET_EMBED_ONLY)
  set(kinglet_architecture ARCH_INDEPENDENT)
else()
  set(kinglet_architecture "")
  install(TARGETS kinglet_inference kinglet_c EXPORT kinglet-targets)
endif()
set(kinglet_library_type "")
if(TARGET kinglet)
  get_target_property(kinglet_library_type kinglet TYPE)
  install(TARGETS kinglet EXPORT kinglet-targets)
endif()
# In the checkout, include/kinglet/detail/kernels is a link to kernels/. The installed copy has the
# policy of kinglet::embed alone, no GPU kernels, and no list that needs the checkout's include path.
install(DIRECTORY include/kinglet TYPE INCLUDE REGEX "/detail/kernels$" EXCLUDE)
install(DIRECTORY kernels DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kinglet/detail
        REGEX "/kernels/(gpu$|lanes/(cuda|gpu|highway|metal)|(math|tile)/all)" EXCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kinglet)

# find_package(kinglet)
install(EXPORT kinglet-targets NAMESPACE kinglet:: DESTINATION ${kinglet_cmake_dir})
configure_file(cmake/kinglet-config.cmake.in kinglet-config.cmake @ONLY)
write_basic_package_version_file(kinglet-config-version.cmake COMPATIBILITY SameMinorVersion
                                 ${kinglet_architecture})
install(FILES ${PROJECT_BINARY_DIR}/kinglet-config.cmake cmake/find_libraries.cmake
              ${PROJECT_BINARY_DIR}/kinglet-config-version.cmake DESTINATION ${kinglet_cmake_dir})

# pkg-config. Paths are relative to the file, so that `cmake --install --prefix` works.
file(RELATIVE_PATH pc_include_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# kinglet_install_pc(NAME DESCRIPTION [LINKER_FLAG...])
function(kinglet_install_pc pc_name pc_description)
  if(NOT pc_name STREQUAL "kinglet-embed")
    string(JOIN " " pc_libs "-L\${libdir}" -l${pc_name} ${ARGN})
  endif()
  configure_file(cmake/kinglet.pc.in ${pc_name}.pc.in @ONLY)
  set(file ${PROJECT_BINARY_DIR}/pkgconfig$<CONFIG>/${pc_name}.pc)
  file(GENERATE OUTPUT ${file} INPUT ${PROJECT_BINARY_DIR}/${pc_name}.pc.in)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

kinglet_install_pc(kinglet-embed "Runs neural networks from headers alone")
if(KINGLET_EMBED_ONLY)
  return()
endif()

# The dependencies are named as libraries: `Requires` would pass their compiler flags on to users.
set(pc_dependencies "-L$<TARGET_LINKER_FILE_DIR:hwy::hwy> -lhwy"
                    "-L$<TARGET_LINKER_FILE_DIR:fmt::fmt> -lfmt")
string(REPLACE "$<TARGET_FILE:" "\${libdir}/$<TARGET_FILE_NAME:" pc_options
               "${kinglet_inference_link_options}")
kinglet_install_pc(kinglet-inference "Runs saved neural networks" ${pc_options} ${pc_dependencies})
kinglet_install_pc(kinglet-c "Runs saved neural networks from C")

if(kinglet_library_type STREQUAL "STATIC_LIBRARY")
  list(APPEND pc_dependencies
       "-L$<TARGET_LINKER_FILE_DIR:TBB::tbb> -ltbb"
       "-L$<TARGET_LINKER_FILE_DIR:kinglet::libzip> -lzip"
       "-L$<TARGET_LINKER_FILE_DIR:kinglet::libutf8proc> -lutf8proc"
       "-lz -pthread")
  if(TARGET kinglet::libiconv)
    list(APPEND pc_dependencies "-L$<TARGET_LINKER_FILE_DIR:kinglet::libiconv> -liconv")
  endif()
  if(CMAKE_DL_LIBS)
    list(APPEND pc_dependencies -l${CMAKE_DL_LIBS})
  endif()
  kinglet_install_pc(kinglet "${PROJECT_DESCRIPTION}" ${pc_dependencies})
elseif(TARGET kinglet)
  kinglet_install_pc(kinglet "${PROJECT_DESCRIPTION}")
endif()
