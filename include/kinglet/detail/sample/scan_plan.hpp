#pragma once

#include <cstdint>
#include <kinglet/detail/graph/scan.hpp>
#include <kinglet/detail/sample/frame_plan.hpp>

// How one sample, or a stream, goes through an Lstm or a Gru: a step at a time, with the hidden
// units across the lanes.
namespace kinglet::detail::sample {

// So many steps are gathered from, and written to, the rows of their channels at a time.
inline constexpr int scan_chunk = 16;

struct ScanStep {
  op::Scan scan;
  std::int64_t state = 0;  // in a stream's

  // Of h and of c, on any instruction set.
  [[nodiscard]] constexpr int width() const {
    return static_cast<int>(round_up(scan.hidden, widest_vector));
  }
  [[nodiscard]] constexpr std::int64_t state_size() const { return state_header + 2LL * width(); }
  // A chunk's h and the one before it, a step's gates, and the chunk's inputs.
  [[nodiscard]] constexpr std::int64_t chunk_size() const {
    return (scan_chunk + 5LL) * width() + std::int64_t{scan_chunk} * scan.inputs;
  }
  // For one vector of units: four biases, then the gates of each input and of each unit.
  [[nodiscard]] constexpr std::int64_t packed_vectors() const {
    return 4 + std::int64_t{scan.gates()} * (scan.inputs + scan.hidden);
  }
  [[nodiscard]] constexpr std::int64_t packed_size(int lanes) const {
    return round_up(round_up(scan.hidden, lanes) * packed_vectors(), widest_vector);
  }
};

// A recurrent step is bound by loading its weights, or by its divisions. AVX2 does both faster than
// AVX-512 where it spares an eighth of the lanes, but only if no other step slows the clock.
struct WidthBalance {
  int lanes = 2;  // of the wider vectors
  double gain = 0;

  constexpr void add(double other_flops) { gain -= 4 * other_flops; }
  constexpr void add(const op::Scan& scan) {
    const double flops = scan.flops(scan.inputs + scan.hidden);
    if (8 * round_up(scan.hidden, lanes / 2) > 7 * round_up(scan.hidden, lanes)) return add(flops);
    gain += flops;
  }
  [[nodiscard]] constexpr bool prefers_half() const { return gain > 0; }
};

// The kernel takes sigmoid(x) as (1 + tanh(x / 2)) / 2, so those gates' weights are halved. So are
// the hidden weights of a Gru's candidate, which such a gate multiplies; their bias is the fourth.
// The spare lanes of `packed` are left as they are, and must be zero.
template <class T>
constexpr void pack_scan(const op::Scan& scan, int lanes, const T* stored, T* packed) {
  constexpr int candidate = 2;
  const T half = T{1} / 2;
  const std::int64_t stride = std::int64_t{scan.gates()} * lanes;
  for (int row = 0; row < scan.rows(); ++row) {
    const int gate = row / scan.hidden;
    const int unit = row % scan.hidden;
    const bool is_apart = gate == candidate && scan.cell == Cell::gru;
    const T input_scale = gate == candidate ? 1 : half;
    const T hidden_scale = is_apart ? half : input_scale;
    T* to = packed + (unit / lanes * ScanStep{scan}.packed_vectors() + gate) * lanes + unit % lanes;
    const T hidden_bias = hidden_scale * stored[scan.hidden_biases() + row];
    *to = input_scale * stored[scan.input_biases() + row] + (is_apart ? 0 : hidden_bias);
    if (is_apart) to[lanes] = hidden_bias;
    to += 4 * lanes;
    for (int i = 0; i < scan.inputs; ++i) {
      to[i * stride] = input_scale * stored[scan.input_weights() + row * scan.inputs + i];
    }
    for (int i = 0; i < scan.hidden; ++i) {
      to[(scan.inputs + i) * stride] =
          hidden_scale * stored[scan.hidden_weights() + row * scan.hidden + i];
    }
  }
}

}  // namespace kinglet::detail::sample
