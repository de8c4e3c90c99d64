// Converted headers against the library's results, on whatever target this is compiled for.

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <span>

#include "../files/version1_header.inc"  // in the form that the first release wrote
#include "expected.hpp"
#include "pedal.hpp"
#include "policy.hpp"

namespace {

int failures = 0;

// On the bits, so that it holds under -ffast-math.
bool is_nan(float value) {
  const volatile auto bits = std::bit_cast<std::uint32_t>(value);
  return bits << 1 > 0xFF000000;
}

void expect(bool holds, const char* what) {
  if (holds) return;
  std::printf("failed: %s\n", what);
  ++failures;
}

// Some dozens of roundings.
bool are_close(std::span<const float> actual, std::span<const float> expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const float tolerance = 4e-6F * (1 + std::abs(expected[i]));
    if (is_nan(actual[i]) || std::abs(actual[i] - expected[i]) > tolerance) return false;
  }
  return true;
}

void check_predictions() {
  float y[std::size(policy_y)];
  expect(policy::predict(policy_x, y) && are_close(y, policy_y), "many samples");
  float x[5] = {policy_x[5], policy_x[6], policy_x[7], policy_x[8], policy_x[9]};
  expect(policy::predict(x, &y[0]) && are_close(y, std::span(policy_y).subspan(3, 3)),
         "one sample");
  const volatile std::uint32_t nan_bits = 0x7FC00000;
  x[4] = std::bit_cast<float>(std::uint32_t{nan_bits});
  expect(policy::predict(x, &y[0]) && is_nan(y[0]), "NaN passes through");

  float old_y[std::size(released_y)];
  expect(version1::predict(released_x, old_y) && are_close(old_y, released_y), "a released header");
}

void check_stream() {
  static pedal::State state;
  float y[std::size(pedal_y)];
  expect(pedal::process(state, std::span(pedal_x).first(7), std::span(y).first(7)) &&
             pedal::process(state, std::span(pedal_x).subspan(7), std::span(y).subspan(7)) &&
             are_close(y, pedal_y),
         "a stream");
}

struct LogOfProduct {
  auto operator()(auto x) const { return log(x * 1e-20); }
};

void check_subnormals() {
  using Net = kinglet::Chain<kinglet::Input<1>, kinglet::Apply<LogOfProduct>>;
  const std::uint64_t mode = kinglet::detail::read_mode() & ~kinglet::detail::status_flags;
  float y[1];
  kinglet::embed::predict<Net>(std::span<const float>(), {1e-20F}, y);
  expect(kinglet::detail::flushes_subnormals ? std::bit_cast<std::uint32_t>(y[0]) == 0xFF800000
                                             : are_close(y, std::array{-92.103404F}),
         "a subnormal is flushed, or else kept whole");
  expect((kinglet::detail::read_mode() & ~kinglet::detail::status_flags) == mode,
         "the caller's floating-point mode");
}

}  // namespace

int main() {
  check_predictions();
  check_stream();
  check_subnormals();
  if (failures == 0)
    std::printf("passed, lanes: %d\n", kinglet::detail::embedded::WidestLanes<float>::lanes);
  return failures;
}
