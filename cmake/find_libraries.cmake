# Defines kinglet::libzip, kinglet::libutf8proc and kinglet::libiconv, each if it is found. On Debian
# utf8proc has no package file, and libzip's fails unless three optional programs are installed too.
# iconv is a library of its own on macOS and in conda, and a part of the C library elsewhere.
foreach(kinglet_name zip utf8proc iconv)
  string(TOUPPER KINGLET_LIB${kinglet_name}_LIBRARY kinglet_variable)
  find_library(${kinglet_variable} ${kinglet_name})
  if(${kinglet_variable} AND NOT TARGET kinglet::lib${kinglet_name})
    add_library(kinglet::lib${kinglet_name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(kinglet::lib${kinglet_name}
                          PROPERTIES IMPORTED_LOCATION "${${kinglet_variable}}")
  endif()
endforeach()
