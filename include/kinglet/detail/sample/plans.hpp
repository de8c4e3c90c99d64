#pragma once

#include <cstdint>
#include <kinglet/detail/geometry.hpp>
#include <kinglet/detail/shape.hpp>

// What the kernels of kernels/sample/ are told. A Predictor works these out at run time, and
// kinglet::embed at compile time.
namespace kinglet::detail::sample {

// Kernels write up to this many vectors past the end of a buffer's values, and read up to that.
inline constexpr int vectors_overwritten = 2;
inline constexpr int vectors_overread = 8;

// In values: so many also fill a cache line.
inline constexpr int widest_vector = 16;

constexpr std::int64_t divide_up(std::int64_t size, std::int64_t unit) {
  return (size + unit - 1) / unit;
}
constexpr std::int64_t round_up(std::int64_t size, std::int64_t unit) {
  return divide_up(size, unit) * unit;
}
constexpr std::int64_t greater(std::int64_t a, std::int64_t b) { return a < b ? b : a; }

// The room that a buffer for `size` values takes.
constexpr std::int64_t buffer_size(std::int64_t size, int lanes) {
  return size == 0 ? 0 : round_up(size, lanes) + vectors_overwritten * lanes;
}

// An activation that is applied while the result is still in a register.
enum class Fused : std::uint8_t { none, relu, tanh };

struct DenseStep {
  int inputs = 1;
  int outputs = 1;
  bool has_bias = true;
  Fused fused = Fused::none;  // tanh on packed weights only

  // The height of the register block, on weights that are not packed.
  [[nodiscard]] constexpr int rows() const { return outputs == 1 ? 1 : outputs <= 4 ? 4 : 8; }
};

// With few outputs, packed weights would leave most lanes empty. Rows fill them, but each ends in a
// sum over its lanes.
constexpr bool prefers_rows(int inputs, int outputs, int lanes) {
  const std::int64_t vectors = divide_up(outputs, lanes);
  const std::int64_t rows = outputs == 1 ? 1 : round_up(outputs, 4);
  return vectors <= 2 && rows * (divide_up(inputs, lanes) + 8) < (vectors + 1) * inputs;
}

// What becomes of the values in a window.
enum class Pooled : std::uint8_t { largest, sum, mean };

// Along the middle axis of [outer][length][inner].
struct ReduceStep {
  Pooled kind = Pooled::sum;
  int outer = 1;
  int length = 1;
  int inner = 1;
};

// A pool goes down the columns into scratch rows, padded on both sides, and then along those rows.
struct PoolStep {
  Pooling shape;
  Pooled kind = Pooled::largest;
  bool overhangs = false;  // a window has taps outside the input
  bool halves = false;     // 2x2 windows side by side, which take one pass
  int reach = 0;           // the cells of a scratch row that windows cover
  int pitch = 0;
  std::int64_t scratch = 0;
};

constexpr PoolStep plan_pool(Pooling shape, Pooled kind) {
  Window& window = shape.window;
  const Extent output = shape.output.plane;
  const std::int64_t height = (window.kernel.height - 1LL) * window.dilation.height + 1;
  const std::int64_t width = (window.kernel.width - 1LL) * window.dilation.width + 1;
  if (output.width == 1) window.stride.width = static_cast<int>(width);
  const std::int64_t depth = (output.height - 1LL) * window.stride.height + height;
  const std::int64_t reach = (output.width - 1LL) * window.stride.width + width;
  const std::int64_t pitch = round_up(reach, window.stride.width);
  const bool overhangs = shape.before != Extent{0, 0} || depth > shape.input.plane.height ||
                         reach > shape.input.plane.width;
  const bool halves = !overhangs && kind != Pooled::sum && window.kernel == Extent{2, 2} &&
                      window.stride == Extent{2, 2} && window.dilation == Extent{};
  return {shape,
          kind,
          overhangs,
          halves,
          static_cast<int>(reach),
          static_cast<int>(pitch),
          halves ? 0 : capped_product({shape.output.channels, output.height, pitch})};
}

}  // namespace kinglet::detail::sample
