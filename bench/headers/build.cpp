// Compiled once for each instruction set. The table is a constant, so nothing runs at start-up.

#include <kinglet/embed.hpp>

#include "bench/header_networks.hpp"

namespace kinglet::detail {
namespace {

template <class Net>
struct Header {
  alignas(64) static constexpr auto weights = [] {
    std::array<float, embed::stored_count<Net>> values{};
    for (unsigned i = 0; float& value : values)
      value = static_cast<float>(i++ * 37 % 101) / 200 - 0.25F;
    return values;
  }();

  static void one_by_one(std::span<const float> x, std::span<float> y) {
    for (std::size_t i = 0; i < y.size() / Net::output_size; ++i) {
      embed::predict<Net, weights>(&x[i * Net::input_size], &y[i * Net::output_size]);
    }
  }
  static void all_at_once(std::span<const float> x, std::span<float> y) {
    embed::predict<Net, weights>(x, y);
  }
};

template <class... Nets>
constexpr HeaderBuild build_of(std::tuple<Nets...> /*networks*/) noexcept {
  return {
      HeaderCalls{Header<Nets>::weights, &Header<Nets>::one_by_one, &Header<Nets>::all_at_once}...};
}

}  // namespace

constinit const HeaderBuild KINGLET_BUILD =  // NOLINT(readability-identifier-naming)
    build_of(HeaderNetworks());

}  // namespace kinglet::detail
