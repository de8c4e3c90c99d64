// kinglet::embed with no library, exceptions or RTTI, and the forms of its arguments.

#include <array>
#include <cmath>
#include <cstdio>
#include <kinglet/embed.hpp>
#include <span>
#include <utility>

namespace kl = kinglet;

namespace {

struct Square {
  auto operator()(auto x) const { return pow(x, 2); }
};

using Net = kl::Chain<kl::Input<2>, kl::Dense<1, Square>, kl::Normalize>;
constexpr float stored[] = {1, 2, 3, /* mean, scale, shift */ 1, 0.5F, 10};
static_assert(kl::embed::stored_count<Net> == 6);

// As many layers as a Chain could ever have under Clang, within its limits on constant expressions.
template <int... Index>
kl::Chain<kl::Input<1, 8, 8>, kl::Conv<1 + 0 * Index, 3, kl::Pad<1>, kl::Relu>...> repeated(
    std::integer_sequence<int, Index...> layers);
using Deep = decltype(repeated(std::make_integer_sequence<int, 255>()));
using Shallow = decltype(repeated(std::make_integer_sequence<int, 2>()));
static_assert(kl::embed::stored_count<Deep> == 2550);
static_assert(sizeof(kl::embed::Workspace<Deep>) == sizeof(kl::embed::Workspace<Shallow>));

int failures = 0;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::printf("failed: %s\n", what);
  ++failures;
}

}  // namespace

int main() {
  std::array<float, 1> one{};
  expect(kl::embed::predict<Net>(stored, {1, -4}, one) && one[0] == 17.5F, "a braced list");

  const std::array<std::array<float, 2>, 2> rows{{{0, 0}, {2, 0}}};
  float two[2] = {};
  static kl::embed::Workspace<Net> workspace;
  expect(kl::embed::predict<Net>(stored, rows, two, workspace) && two[0] == 14 && two[1] == 22,
         "two rows, with a Workspace");
  expect(kl::embed::predict<Net>(&stored[0], rows[0].data(), one.data()) && one[0] == 14,
         "pointers");

  const std::span<const float> values(stored);
  expect(!kl::embed::predict<Net>(values, values.first(3), one) && std::isnan(one[0]),
         "part of a sample");
  expect(!kl::embed::predict<Net>(values, values.first(4), one), "too few outputs");
  expect(!kl::embed::predict<Net>(values.first(5), rows[0], one), "too few stored values");
  float three[3] = {};
  expect(!kl::embed::predict<Net>(values, std::array<std::array<float, 3>, 2>{}, three),
         "transposed rows");

  using Scale = kl::Chain<kl::Input<1>, kl::Dense<1, kl::NoBias>>;
  const std::array tiny{1e-20F};
  const std::uint64_t mode = kl::detail::read_mode();
  kl::embed::predict<Scale>(tiny, tiny, one);
  expect(kl::detail::read_mode() == mode, "the caller's floating-point mode");
  expect(one[0] == 0, "a subnormal result");
  return failures;
}
