# Parsing and instantiating the standard library, fmt, GoogleTest and our own interface for each
# file would be most of a build's time. `scripts/check-clang14 --each-file` goes without these two
# remedies, so a missing #include shows there.

option(KINGLET_JOIN_FOLDERS "Compile the files of each folder together" ON)

# So the names in a folder's unnamed namespaces must differ.
function(kinglet_join_folders target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "_(simd|protobuf)\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
  # Both tools would take the files for headers.
  set(before_each_file "#ifndef __clang__
#pragma GCC diagnostic ignored \"-Wsubobject-linkage\"
#endif
// NOLINTNEXTLINE(bugprone-suspicious-include)")
  set_target_properties(
    ${target}
    PROPERTIES UNITY_BUILD ${KINGLET_JOIN_FOLDERS}
               UNITY_BUILD_MODE GROUP
               UNITY_BUILD_CODE_BEFORE_INCLUDE "${before_each_file}")
endfunction()

# kinglet_precompile(TARGET [HEADER... | LIKE OTHER_TARGET])
function(kinglet_precompile target)
  kinglet_join_folders(${target})
  if(ARGC EQUAL 3 AND ARGV1 STREQUAL "LIKE")
    target_precompile_headers(${target} REUSE_FROM ${ARGV2})
  else()
    target_precompile_headers(
      ${target} PRIVATE <algorithm> <array> <chrono> <cmath> <functional> <map> <memory> <optional>
      <span> <string> <variant> <vector> <fmt/format.h> <kinglet/kinglet.hpp> ${ARGN})
  endif()
  # These have flags of their own.
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "_simd\\.cpp$")
  set_property(SOURCE ${sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# Test programs share one precompiled header, which the first of them builds.
function(kinglet_precompile_test target)
  get_property(first GLOBAL PROPERTY kinglet_first_test)
  if(first)
    kinglet_precompile(${target} LIKE ${first})
  else()
    kinglet_precompile(${target} <gmock/gmock.h> <gtest/gtest.h>)
    set_property(GLOBAL PROPERTY kinglet_first_test ${target})
  endif()
endfunction()
