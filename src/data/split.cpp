#include <algorithm>
#include <cmath>
#include <cstring>
#include <kinglet/split.hpp>
#include <numeric>
#include <string_view>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/random.hpp"
#include "src/data/shape.hpp"

namespace kinglet::detail {
namespace {

// A flat container that holds several values for each sample becomes a matrix.
std::size_t agree_on_samples(SplitPart& x, SplitPart& y) {
  if (x.order != DataLayout::Order::row_major || y.order != DataLayout::Order::row_major) {
    fail("split: x and y must be dense and row-major, with one sample after another");
  }
  if (x.count == 0 || y.count == 0) {
    fail("split: {} is empty", x.count == 0 ? "x" : "y");
  }
  if (x.shape.empty() || y.shape.empty()) fail("split: x or y is a single number with no shape");
  const std::size_t samples = x.shape.size() > 1 ? x.shape[0] : y.shape[0];
  for (SplitPart* part : {&x, &y}) {
    if (part->shape[0] == samples) continue;
    if (part->shape.size() > 1 || part->count % samples != 0) {
      fail("split: x has the shape {} and y has {}, which are not the same number of samples",
           shape_text(x.shape), shape_text(y.shape));
    }
    part->shape = {samples, part->count / samples};
  }
  return samples;
}

std::vector<bool> choose_validation(std::size_t samples, const SplitPart& y,
                                    const SplitOptions& options) {
  if (!(options.validation > 0 && options.validation < 1)) {
    fail("split: .validation is {}; it must be a share between 0 and 1", options.validation);
  }
  if (samples < 2) fail("split: one sample cannot make two sets");
  const auto wanted = std::clamp<std::size_t>(
      static_cast<std::size_t>(std::round(options.validation * static_cast<double>(samples))), 1,
      samples - 1);

  std::vector<std::size_t> order(samples);
  std::iota(order.begin(), order.end(), std::size_t{0});
  const RandomStream random(options.seed.value(), RandomUse::split);
  for (std::size_t left = samples; left > 1; --left) {
    std::swap(order[left - 1], order[random.below(left, left)]);
  }
  if (options.stratify) {
    if (y.count != samples) fail("split: .stratify needs one value of y for each sample");
    const auto* labels = static_cast<const char*>(y.start);
    const std::size_t size = y.training.type.size;
    std::vector<std::size_t> places(samples);
    for (std::size_t place = 0; place < samples; ++place) places[order[place]] = place;
    std::ranges::sort(order, {}, [&](std::size_t sample) {
      return std::pair(std::string_view(labels + sample * size, size), places[sample]);
    });
  }

  // Evenly spaced picks give each run of the order its share, to within one sample.
  std::vector<bool> chosen(samples);
  std::size_t credit = samples / 2;
  for (const std::size_t sample : order) {
    credit += wanted;
    chosen[sample] = credit >= samples;
    credit %= samples;
  }
  return chosen;
}

void copy_samples(const SplitPart& part, const std::vector<bool>& chosen, bool side) {
  Elements& out = side ? part.validation : part.training;
  out.shape = part.shape;
  out.shape[0] = static_cast<std::size_t>(std::count(chosen.begin(), chosen.end(), side));
  const std::size_t each = part.count / chosen.size();
  const std::size_t bytes = each * out.type.size;
  unsigned char* next = out.resize(out.shape[0] * each, 0);
  for (std::size_t sample = 0; sample < chosen.size(); ++sample) {
    if (chosen[sample] != side) continue;
    next = std::copy_n(static_cast<const unsigned char*>(part.start) + sample * bytes, bytes, next);
  }
}

}  // namespace

void split_samples(SplitPart x, SplitPart y, const SplitOptions& options) {
  const std::vector<bool> chosen = choose_validation(agree_on_samples(x, y), y, options);
  for (const bool side : {false, true}) {
    copy_samples(x, chosen, side);
    copy_samples(y, chosen, side);
  }
}

}  // namespace kinglet::detail
