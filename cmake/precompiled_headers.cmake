# Parsing the standard library, fmt, GoogleTest and our own interface for each file would double a
# build's time.
# The checks with Clang 14 and for macOS go without this, so a missing #include still shows.

function(kinglet_precompile target)
  target_precompile_headers(
    ${target} PRIVATE <algorithm> <array> <chrono> <cmath> <functional> <map> <memory> <optional>
    <span> <string> <variant> <vector> <fmt/format.h> <kinglet/kinglet.hpp> ${ARGN})
  # These have flags of their own.
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "_simd\\.cpp$")
  set_property(SOURCE ${sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# Test programs share one precompiled header, which the first of them builds.
function(kinglet_precompile_test target)
  get_property(first GLOBAL PROPERTY kinglet_first_test)
  if(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
  else()
    kinglet_precompile(${target} <gmock/gmock.h> <gtest/gtest.h>)
    set_property(GLOBAL PROPERTY kinglet_first_test ${target})
  endif()
endfunction()
