#include <kinglet/detail/abi_check.hpp>

namespace kinglet::detail {

#if defined(__GLIBCXX__) && defined(_GLIBCXX_DEBUG)
const volatile bool build_kinglet_too_with_GLIBCXX_DEBUG = true;
#endif

#if defined(__GLIBCXX__) && !_GLIBCXX_USE_CXX11_ABI
const volatile bool build_kinglet_too_with_GLIBCXX_USE_CXX11_ABI_0 = true;
#endif

}  // namespace kinglet::detail
