#pragma once

#include <version>

// Two macros of libstdc++ change the layout of containers that pass between a program and the
// library, which would link and then crash. A file that has one of them reads a variable that only
// a library built with it defines, so the linker's error names the macro.
// NOLINTBEGIN(readability-identifier-naming)
namespace kinglet::detail {

#if defined(__GLIBCXX__) && defined(_GLIBCXX_DEBUG)
extern const volatile bool build_kinglet_too_with_GLIBCXX_DEBUG;
inline const bool debug_mode_matches = build_kinglet_too_with_GLIBCXX_DEBUG;
#endif

#if defined(__GLIBCXX__) && !_GLIBCXX_USE_CXX11_ABI
extern const volatile bool build_kinglet_too_with_GLIBCXX_USE_CXX11_ABI_0;
inline const bool strings_match = build_kinglet_too_with_GLIBCXX_USE_CXX11_ABI_0;
#endif

}  // namespace kinglet::detail
// NOLINTEND(readability-identifier-naming)
