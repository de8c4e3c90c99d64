# Defines kinglet::libzip if the library is found. libzip's own package file is no use on Debian,
# where it fails unless three optional programs are installed too.
find_library(KINGLET_LIBZIP_LIBRARY zip)
if(KINGLET_LIBZIP_LIBRARY AND NOT TARGET kinglet::libzip)
  add_library(kinglet::libzip UNKNOWN IMPORTED GLOBAL)
  set_target_properties(kinglet::libzip PROPERTIES IMPORTED_LOCATION "${KINGLET_LIBZIP_LIBRARY}")
endif()
