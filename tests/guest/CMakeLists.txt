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
