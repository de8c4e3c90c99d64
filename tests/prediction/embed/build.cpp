// Compiled once for each set of flags. The table is a constant, so nothing here runs at start-up.

#include <kinglet/embed.hpp>

#include "tests/prediction/embed/cases.hpp"

namespace kinglet::test {
namespace {

template <class Net, class T>
bool run(const T* stored, const T* x, T* y) {
  return embed::predict<Net>(stored, x, y);
}

bool stream(const float* stored, std::span<const float> x, std::span<float> y, std::size_t frames) {
  embed::State<Streamed> state;
  static_assert(std::is_trivially_copyable_v<decltype(state)>);
  for (; !x.empty(); x = x.subspan(2 * frames), y = y.subspan(3 * frames)) {
    if (!embed::process<Streamed>(stored, state, x.first(2 * frames), y.first(3 * frames)))
      return false;
  }
  return true;
}

// The values that are not parameters are positive, as variances have to be.
template <class Net>
constexpr auto constants = [] {
  std::array<float, embed::stored_count<Net>> values{};
  for (unsigned state = 1, index = 0; float& value : values) {
    state = state * 1664525 + 1013904223;
    value = static_cast<float>(state >> 16) / 0x1p17F +
            (index++ < Net::parameter_count ? -0.25F : 0.5F);
  }
  return values;
}();

template <class Net>
bool run_constant(std::span<const float> x, std::span<float> y) {
  return embed::predict<Net, constants<Net>>(x, y);
}

template <class... Nets>
constexpr std::array<WithConstants, sizeof...(Nets)> constant_table(List<Nets...> /*networks*/) {
  return {WithConstants{constants<Nets>, &run_constant<Nets>}...};
}

template <class T, class... Nets>
constexpr std::array<Embedded<T>, sizeof...(Nets)> table_of(List<Nets...> /*networks*/) {
  return {&run<Nets, T>...};
}

}  // namespace

constinit const EmbedBuild KINGLET_BUILD{// NOLINT(readability-identifier-naming)
                                         detail::embedded::WidestLanes<float>::lanes,
#if __FINITE_MATH_ONLY__  // a pragma in xsimd 14 makes GCC forget __FAST_MATH__
                                         true,
#else
                                         false,
#endif
                                         table_of<float>(Functions{}),
                                         table_of<double>(Functions{}),
                                         table_of<float>(Networks{}),
                                         &run<Flat, double>,
                                         &run<ImageBranches, double>,
                                         table_of<float>(KnownNetworks{}),
                                         constant_table(ConstantNetworks{}),
                                         &stream};

}  // namespace kinglet::test
