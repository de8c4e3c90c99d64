#include "src/prediction/prepared_weights.hpp"

#include <algorithm>
#include <cmath>
#include <kinglet/detail/float_mode.hpp>
#include <utility>

namespace kinglet::detail {
namespace {

// What a BatchNorm does to one channel: (x - mean) * scale + shift.
struct Affine {
  double mean = 0;
  double scale = 1;
  double shift = 0;
};

template <class T>
Affine affine_of(const op::BatchNorm& norm, const T* stored, int channel) {
  const T* const running = stored + norm.running + channel;
  const T* const parameters = stored + norm.parameters + channel;
  const double variance = running[norm.planes.channels];
  return {*running, *parameters / std::sqrt(variance + norm.epsilon),
          parameters[norm.planes.channels]};
}

}  // namespace

// Whole vectors of any width, so that what follows stays aligned.
std::ptrdiff_t PreparedWeights::take(std::ptrdiff_t size) {
  return std::exchange(end_, end_ + sample::round_up(size, sample::widest_vector));
}

std::ptrdiff_t PreparedWeights::add_packed(const sample::LinearWeights& weights, int first,
                                           int count, int width) {
  const std::ptrdiff_t start = end_;
  for (int output = first; output < first + count; output += width) {
    blocks_.push_back(
        {weights, output, std::min(width, first + count - output), end_, end_ + width, 1, width});
    end_ += (weights.linear.fan_in() + 1LL) * width;
  }
  return start;
}

std::ptrdiff_t PreparedWeights::add_rows(const sample::LinearWeights& weights) {
  const op::Linear& linear = weights.linear;
  if (!weights.norm) return linear.parameters;
  const std::ptrdiff_t start = take(std::ptrdiff_t{linear.weight_count()} + linear.output.channels);
  blocks_.push_back({weights, 0, linear.output.channels, start + linear.weight_count(), start,
                     linear.fan_in(), 1});
  return start;
}

std::ptrdiff_t PreparedWeights::add_factors(const op::BatchNorm& norm) {
  return factors_.emplace_back(Factors{norm, take(3LL * norm.planes.channels)}).place;
}

std::ptrdiff_t PreparedWeights::add_scan(const op::Scan& scan, int lanes) {
  const std::ptrdiff_t place = take(sample::ScanStep{scan}.packed_size(lanes));
  return scans_.emplace_back(PackedScan{scan, lanes, place}).place;
}

template <class T>
void PreparedWeights::write(T* memory) const {
  const KernelMode mode;  // the caller's rounding must not change the weights
  for (const Block& block : blocks_) {
    const auto& [linear, norm] = block.source;
    const int terms = linear.fan_in();
    for (int i = 0; i < block.count; ++i) {
      const int output = block.first + i;
      const T* const from = memory + linear.parameters + output * terms;
      T* const to = memory + block.weights + i * block.output_stride;
      T& bias = memory[block.biases + i];
      bias = linear.has_bias ? memory[linear.parameters + linear.weight_count() + output] : T{0};
      if (!norm) {
        for (int term = 0; term < terms; ++term) to[term * block.term_stride] = from[term];
        continue;
      }
      const Affine by = affine_of(*norm, memory, output);
      bias = static_cast<T>((bias - by.mean) * by.scale + by.shift);
      for (int term = 0; term < terms; ++term) {
        to[term * block.term_stride] = static_cast<T>(from[term] * by.scale);
      }
    }
  }
  for (const auto& [scan, lanes, place] : scans_)
    sample::pack_scan(scan, lanes, memory, memory + place);
  for (const auto& [norm, place] : factors_) {
    const op::ScaleChannels layout{norm.planes};
    for (int channel = 0; channel < norm.planes.channels; ++channel) {
      const Affine by = affine_of(norm, memory, channel);
      memory[place + layout.means() + channel] = static_cast<T>(by.mean);
      memory[place + layout.scales() + channel] = static_cast<T>(by.scale);
      memory[place + layout.shifts() + channel] = static_cast<T>(by.shift);
    }
  }
}

template void PreparedWeights::write(float*) const;
template void PreparedWeights::write(double*) const;

}  // namespace kinglet::detail
