#pragma once

#include <cstdint>
#include <kinglet/detail/geometry.hpp>
#include <kinglet/detail/shape.hpp>

// What the kernels of kernels/sample/ are told. A Predictor works these out at run time, and
// kinglet::embed at compile time.
namespace kinglet::detail::single {

// Kernels write up to this many vectors past the end of a buffer's values, and read up to that.
inline constexpr int vectors_overwritten = 2;
inline constexpr int vectors_overread = 8;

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

// The outputs of a pool, and where its window lies for each.
struct PoolShape {
  Image input;
  Image output;
  Window window;
  Extent before = {0, 0};
  Extent after = {0, 0};
  bool counts_padding = true;
};

// A pool goes down the columns into scratch rows, padded on both sides, and then along those rows.
struct PoolStep {
  PoolShape shape;
  bool overhangs = false;  // a window has taps outside the input
  bool halves = false;     // 2x2 windows side by side, which take one pass
  int reach = 0;           // the cells of a scratch row that windows cover
  int pitch = 0;
  std::int64_t scratch = 0;
};

constexpr PoolStep plan_pool(PoolShape shape) {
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
  const bool halves = !overhangs && window.kernel == Extent{2, 2} &&
                      window.stride == Extent{2, 2} && window.dilation == Extent{};
  return {shape,
          overhangs,
          halves,
          static_cast<int>(reach),
          static_cast<int>(pitch),
          halves ? 0 : capped_product({shape.output.channels, output.height, pitch})};
}

// For each axis of the output, its length and its stride in the input.
struct PermuteStep {
  Shape sizes;
  Shape strides;
};

constexpr PermuteStep plan_permute(Shape input, Shape axes) {
  PermuteStep step;
  for (const int axis : axes) {
    int stride = 1;
    for (int inner = axis + 1; inner < input.rank; ++inner) stride *= input[inner];
    step.sizes.append(input[axis]);
    step.strides.append(stride);
  }
  return step;
}

// Values as [channel][position].
struct Planes {
  int channels = 1;
  int positions = 1;
};

}  // namespace kinglet::detail::single
