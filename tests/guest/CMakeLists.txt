# Kinglet inside a process that is not its own. Each test needs a fresh process, and so is a program.

foreach(name fork thread_limit)
  add_executable(guest_${name} ${name}.cpp)
  target_link_libraries(guest_${name} PRIVATE kinglet::kinglet)
  target_include_directories(guest_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  add_test(NAME guest.${name} COMMAND guest_${name})
  set_tests_properties(guest.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
endforeach()

# As plug-ins are, it is linked to export one function. Otherwise GCC's unique symbols would keep
# it loaded anyway.
add_library(guest_plug_in MODULE plug_in.cpp)
target_link_libraries(guest_plug_in PRIVATE kinglet::kinglet)
target_include_directories(guest_plug_in PRIVATE ${PROJECT_SOURCE_DIR})
if(APPLE)
  target_link_options(guest_plug_in PRIVATE LINKER:-exported_symbol,_train)
else()
  file(GENERATE OUTPUT exports.map CONTENT "{ global: train; local: *; };\n")
  target_link_options(guest_plug_in PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endif()
add_executable(guest_host host.cpp)
target_compile_features(guest_host PRIVATE cxx_std_20)
target_link_libraries(guest_host PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME guest.dlclose COMMAND guest_host $<TARGET_FILE:guest_plug_in>)

# A plug-in on kinglet::inference has no list of exports, and must unload all the same.
add_library(guest_inference MODULE ../packaging/plug_in.cpp)
target_link_libraries(guest_inference PRIVATE kinglet::inference)
set_target_properties(guest_inference PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                 VISIBILITY_INLINES_HIDDEN ON)
add_executable(guest_inference_host ../packaging/host.cpp)
target_link_libraries(guest_inference_host PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME guest.inference_unloads
         COMMAND guest_inference_host $<TARGET_FILE:guest_inference>
                 ${PROJECT_SOURCE_DIR}/tests/files/version2_stream.safetensors)

if(NOT APPLE AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  # This links only if no file in cmake/inference.cmake calls one that is not.
  add_library(guest_whole_inference MODULE ${kinglet_inference_objects})
  target_link_libraries(guest_whole_inference PRIVATE hwy::hwy fmt::fmt)
  target_link_options(guest_whole_inference PRIVATE LINKER:--no-undefined)

  set(check ${CMAKE_CURRENT_SOURCE_DIR}/check_plug_in.sh)
  set(size_limit "")
  if(KINGLET_ALWAYS_OPTIMIZE)
    set(size_limit 1499999)
  endif()
  add_test(NAME guest.inference_exports_and_size
           COMMAND ${check} $<TARGET_FILE:guest_inference> none ${size_limit})
  add_test(NAME guest.c_exports_and_size COMMAND ${check} $<TARGET_FILE:kinglet_c> c ${size_limit})
endif()

check_cxx_symbol_exists(__GLIBCXX__ cstddef KINGLET_USES_LIBSTDCXX)
if(KINGLET_USES_LIBSTDCXX AND NOT CMAKE_CXX_FLAGS MATCHES "_GLIBCXX_(DEBUG|USE_CXX11_ABI)")
  separate_arguments(flags UNIX_COMMAND "${kinglet_test_flags}")
  foreach(macro _GLIBCXX_DEBUG _GLIBCXX_USE_CXX11_ABI=0)
    string(REPLACE = _ name ${macro})
    add_test(NAME guest.refuses${name}
             COMMAND ${CMAKE_CXX_COMPILER} ${flags} -std=c++20 -O2 -D${macro} -Wl,--gc-sections
                     -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/other_abi.cpp
                     $<TARGET_LINKER_FILE:kinglet> -o other${name})
    set_tests_properties(guest.refuses${name} PROPERTIES PASS_REGULAR_EXPRESSION
                                                         "undefined [^\n]*${name}")
  endforeach()
endif()

add_test(NAME guest.install_script COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_script.sh)
