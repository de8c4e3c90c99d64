#pragma once

#include <cstdint>
#include <kinglet/detail/geometry.hpp>
#include <kinglet/detail/layer_spec.hpp>

namespace kinglet::detail {

// One value for every axis, or a height and a width.
struct PerAxis {
  constexpr PerAxis(int both) : height(both), width(both) {}
  constexpr PerAxis(int vertical, int horizontal)
      : height(vertical), width(horizontal), is_pair(true) {}

  int height;
  int width;
  bool is_pair = false;

  // For input of this rank: one-dimensional data takes `neutral` as its height.
  [[nodiscard]] constexpr Extent on(int rank, int neutral) const {
    return {rank == 2 ? neutral : height, width};
  }
  [[nodiscard]] constexpr int least() const { return height < width ? height : width; }
  constexpr bool operator==(const PerAxis&) const = default;
};

// For a shape of one to three dimensions.
constexpr Image image_of(Shape shape) {
  return {shape[0], {shape.rank == 3 ? shape[1] : 1, shape.rank == 1 ? 1 : shape[shape.rank - 1]}};
}

// How a kernel slides along one axis.
struct Slide {
  std::int64_t length;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t before;
  std::int64_t after;

  [[nodiscard]] constexpr std::int64_t padded() const { return before + length + after; }
  [[nodiscard]] constexpr std::int64_t reach() const { return (kernel - 1) * dilation + 1; }

  // With `round_up`, the last window may overhang the end, if it starts before the end's padding.
  [[nodiscard]] constexpr std::int64_t positions(bool round_up) const {
    const std::int64_t room = padded() - reach() + (round_up ? stride - 1 : 0);
    if (room < 0) return 0;
    const std::int64_t last = room / stride;
    return round_up && last * stride >= before + length ? last : last + 1;
  }
};

KINGLET_REASON(needs_planes,
               "this layer needs [channels][length] or [channels][height][width], which its input "
               "is not");
KINGLET_REASON(pair_on_line, "a Size is for two dimensions, but its input has one; use an int");
KINGLET_REASON(window_not_positive, "kernel size, Stride and Dilation must be at least 1");
KINGLET_REASON(negative_pad, "Pad must not be negative");
KINGLET_REASON(kernel_does_not_fit,
               "the kernel does not fit its input; use Pad or a smaller kernel");

// What convolution and pooling have in common.
struct Sliding {
  PerAxis kernel = 1;
  PerAxis stride = 1;
  PerAxis dilation = 1;
  PerAxis pad_before = 0;
  PerAxis pad_after = 0;

  [[nodiscard]] constexpr Window window(int rank) const {
    return {kernel.on(rank, 1), stride.on(rank, 1), dilation.on(rank, 1)};
  }
  [[nodiscard]] constexpr Slide vertical(Shape input) const {
    if (input.rank == 2) return {1, 1, 1, 1, 0, 0};
    return {input[1],        kernel.height,     stride.height,
            dilation.height, pad_before.height, pad_after.height};
  }
  [[nodiscard]] constexpr Slide horizontal(Shape input) const {
    return {input[input.rank - 1], kernel.width,     stride.width,
            dilation.width,        pad_before.width, pad_after.width};
  }

  [[nodiscard]] constexpr Pooling pooling(Shape input, Shape output) const {
    return {image_of(input), image_of(output), window(input.rank), pad_before.on(input.rank, 0),
            pad_after.on(input.rank, 0)};
  }

  constexpr void fields(auto& field, const PerAxis& usual_stride) {
    field("kernel", kernel, AsArgument{});
    field("stride", stride, AsOption{"Stride", usual_stride});
    field("dilation", dilation, AsOption{"Dilation", PerAxis(1)});
    field("pad_before", pad_before, AsOption{"Pad", PerAxis(0)});
    field("pad_after", pad_after, AsOption{"Pad", pad_before});
  }

  // Of the settings alone.
  [[nodiscard]] constexpr Inferred check(Shape input) const {
    if (input.rank != 2 && input.rank != 3) return needs_planes;
    for (const PerAxis& setting : {kernel, stride, dilation, pad_before, pad_after}) {
      if (input.rank == 2 && setting.is_pair) return pair_on_line;
    }
    if (kernel.least() < 1 || stride.least() < 1 || dilation.least() < 1) {
      return window_not_positive;
    }
    if (pad_before.least() < 0 || pad_after.least() < 0) return negative_pad;
    return input;
  }

  // The output has the channels of the input.
  [[nodiscard]] constexpr Inferred infer(Shape input, bool round_up) const {
    if (const Inferred settings = check(input); settings.refused) return settings;
    const Slide down = vertical(input);
    const Slide across = horizontal(input);
    if (capped_product({input[0], down.padded(), across.padded()}) > largest_size) {
      return sample_too_large;
    }
    const auto height = static_cast<int>(down.positions(round_up));
    const auto width = static_cast<int>(across.positions(round_up));
    if (height == 0 || width == 0 ||
        capped_product({down.reach(), across.reach()}) > largest_size) {
      return {kernel_does_not_fit,
              input.rank == 2 ? Shape{kernel.width} : Shape{kernel.height, kernel.width}};
    }
    return input.rank == 2 ? Shape{input[0], width} : Shape{input[0], height, width};
  }

  constexpr bool operator==(const Sliding&) const = default;
};

}  // namespace kinglet::detail
