#pragma once

#include <cstddef>
#include <cstdint>
#include <kinglet/detail/sample/plans.hpp>

// How one sample goes through a Conv: what lies across the lanes, and in which register block.
namespace kinglet::detail::sample {

struct ConvShape {
  Image input;
  Extent before;
  Extent padded;
  Image output;
  Window window;
  int groups = 1;
  bool has_bias = true;

  [[nodiscard]] constexpr int fan_in() const {
    return input.channels / groups * window.kernel.area();
  }
  [[nodiscard]] constexpr int group_outputs() const { return output.channels / groups; }
};

// Either `rows` channels by `vectors` of positions, or, on packed weights, `rows` positions by
// `vectors` of channels.
struct ConvBlock {
  bool is_packed;
  int rows;
  int vectors;
  bool is_depthwise = false;  // each lane is a group

  // In 16 registers, or the 32 that come with the widest vectors.
  [[nodiscard]] constexpr bool fits(int lanes) const {
    return rows * vectors <= (lanes == widest_vector ? 24 : 12);
  }
};

inline constexpr ConvBlock conv_blocks[] = {
    {false, 6, 2}, {false, 4, 3}, {false, 3, 3}, {false, 2, 4}, {false, 8, 1},      {false, 1, 8},
    {true, 6, 2},  {true, 4, 2},  {true, 8, 1},  {true, 1, 8},  {true, 8, 1, true}, {false, 6, 4}};
inline constexpr int conv_block_count = sizeof(conv_blocks) / sizeof(ConvBlock);

struct ConvStep {
  ConvShape shape;
  int block = 0;  // of conv_blocks
  bool rectifies = false;

  // The input may first be copied into scratch, padded, as [channel][phase][row][column]. Splitting
  // it by the remainders of the stride makes neighbouring outputs read neighbouring values.
  bool is_staged = false;
  Extent phases = {};
  Extent plane = {};
  int group_size = 0;  // of the input, as staged

  // With positions across the lanes, blocks go along each row of the output. Where rows are too
  // short for that, one run spans the plane as the input pitches it, and is compacted afterwards.
  int runs = 1;
  int run_length = 0;
  bool compacts = false;

  std::int64_t staged_size = 0;
  std::int64_t scratch = 0;
  double cost = 0;  // roughly, in halves of a cycle

  // Where a value of the padded input is staged.
  [[nodiscard]] constexpr int place_of(int channel, int row, int column) const {
    const int phase =
        (channel * phases.height + row % phases.height) * phases.width + column % phases.width;
    return (phase * plane.height + row / phases.height) * plane.width + column / phases.width;
  }
  // The same for what the first output multiplies by one of its weights.
  [[nodiscard]] constexpr int tap_of(int term) const {
    const Window& window = shape.window;
    return place_of(term / window.kernel.area(),
                    term / window.kernel.width % window.kernel.height * window.dilation.height,
                    term % window.kernel.width * window.dilation.width);
  }
};

// Two multiply-adds or two loads a cycle, and fewer than ten sums wait on one another. Each
// term also takes a turn of the loop.
constexpr double block_cost(ConvBlock block, int terms) {
  const int products = block.rows * block.vectors;
  const int loads = block.rows + block.vectors * (block.is_packed ? 2 : 3) / 2 + 1;
  return static_cast<double>((greater(greater(products, loads), 10) + 1) * terms + 4 * products +
                             30);
}

constexpr ConvStep staged_for(const ConvShape& shape, int block, Extent phases) {
  ConvStep step{.shape = shape, .block = block, .phases = phases};
  step.is_staged = shape.padded != shape.input.plane || phases != Extent{};
  step.plane = {static_cast<int>(divide_up(shape.padded.height, phases.height)),
                static_cast<int>(divide_up(shape.padded.width, phases.width))};
  const std::int64_t size = capped_product(
      {shape.input.channels, phases.height, phases.width, step.plane.height, step.plane.width});
  step.group_size = static_cast<int>(size / shape.groups);
  step.staged_size = step.is_staged ? round_up(size, widest_vector) : 0;
  step.scratch = step.staged_size;
  step.cost = static_cast<double>(step.staged_size) / (phases.width == 1 ? 2 : 1);
  return step;
}

constexpr ConvStep by_channels(const ConvShape& shape, int index, int lanes) {
  const ConvBlock block = conv_blocks[index];
  ConvStep step = staged_for(shape, index, {});
  const std::int64_t blocks = shape.groups * divide_up(shape.output.plane.area(), block.rows) *
                              divide_up(shape.group_outputs(), block.vectors * lanes);
  step.cost +=
      static_cast<double>(blocks) * block_cost(block, shape.fan_in()) + shape.output.size();
  step.scratch += (shape.output.plane.area() + greater(block.rows, lanes)) * block.vectors * lanes;
  return step;
}

// Each vector of channels is transposed into [padded position][channel], and back.
constexpr ConvStep by_groups(const ConvShape& shape, int index, int lanes) {
  if (shape.groups != shape.input.channels || shape.group_outputs() != 1) {
    return {.shape = shape, .cost = -1};
  }
  const double outputs = shape.output.plane.area();
  const double moved = shape.input.plane.area() + outputs;
  const std::int64_t staged = capped_product({shape.padded.height, shape.padded.width, lanes});
  constexpr std::int64_t most_staged = 1 << 16;
  return {.shape = shape,
          .block = index,
          .plane = shape.padded,
          .staged_size = staged + lanes,  // with room for what a transposition reads too many
          .scratch = staged + (shape.output.plane.area() + 3 * widest_vector) * lanes,
          .cost = staged > most_staged
                      ? -1
                      : static_cast<double>(divide_up(shape.groups, lanes)) *
                            (moved * (2 + lanes / 2.0) + 1.25 * outputs * shape.fan_in())};
}

// The cost is negative if rows are too short to go without compacting.
constexpr ConvStep by_positions(const ConvShape& shape, int index, int lanes, bool compacts) {
  const ConvBlock block = conv_blocks[index];
  const Extent output = shape.output.plane;
  const int width = block.vectors * lanes;
  ConvStep step = staged_for(shape, index, shape.window.stride);
  const std::int64_t span = (output.height - 1LL) * step.plane.width + output.width;
  step.compacts = compacts;
  if (compacts) {
    step.run_length = static_cast<int>(round_up(span, width));
    step.scratch += block.rows * round_up(span, width);
    step.cost += 3.0 * shape.output.channels * output.height *
                 static_cast<double>(divide_up(output.width, lanes));
  } else {
    step.runs = span == output.area() ? 1 : output.height;
    step.run_length = output.area() / step.runs;
    if (step.run_length < width) return {.shape = shape, .cost = -1};
  }
  const std::int64_t blocks = shape.groups * divide_up(shape.group_outputs(), block.rows) *
                              step.runs * divide_up(compacts ? span : step.run_length, width);
  step.cost += static_cast<double>(blocks) * block_cost(block, shape.fan_in());
  return step;
}

// A stride that is never taken may be of any size, and would only waste phases.
constexpr void drop_unused_strides(ConvShape& shape) {
  if (shape.output.plane.height == 1) shape.window.stride.height = 1;
  if (shape.output.plane.width == 1) shape.window.stride.width = 1;
}

constexpr ConvStep plan_conv(ConvShape shape, int lanes, bool may_pack, bool rectifies) {
  drop_unused_strides(shape);
  ConvStep best = by_positions(shape, 0, lanes, true);
  const auto consider = [&best](const ConvStep& step) {
    if (step.cost >= 0 && step.cost < best.cost) best = step;
  };
  for (int index = 0; index < conv_block_count; ++index) {
    if (!conv_blocks[index].fits(lanes)) continue;
    if (!conv_blocks[index].is_packed) {
      consider(by_positions(shape, index, lanes, false));
      consider(by_positions(shape, index, lanes, true));
    } else if (may_pack) {
      consider((conv_blocks[index].is_depthwise ? by_groups : by_channels)(shape, index, lanes));
    }
  }
  best.rectifies = rectifies;
  return best;
}

constexpr std::size_t term_count(const ConvStep& step) {
  const ConvShape& shape = step.shape;
  const std::int64_t places = round_up(shape.input.plane.area(), 4) +
                              round_up(shape.output.plane.area(), conv_blocks[step.block].rows);
  return static_cast<std::size_t>(2LL * shape.fan_in() +
                                  (conv_blocks[step.block].is_depthwise ? places : 0));
}

// Where a depthwise Conv stages each input, and then where each output's window starts.
constexpr void write_places(const ConvStep& step, int lanes, int* places) {
  const ConvShape& shape = step.shape;
  const auto place = [&](int position, Extent plane, Extent stride, Extent before) {
    return step.place_of(0, before.height + position / plane.width * stride.height,
                         before.width + position % plane.width * stride.width);
  };
  const Extent input = shape.input.plane;
  for (int i = 0; i < round_up(input.area(), 4); ++i) {
    *places++ = lanes * (i < input.area() ? place(i, input, {}, shape.before) : step.plane.area());
  }
  const Extent output = shape.output.plane;
  for (int i = 0; i < round_up(output.area(), conv_blocks[step.block].rows); ++i) {
    *places++ = i < output.area() ? lanes * place(i, output, shape.window.stride, {0, 0}) : 0;
  }
}

// Writes the 2 * fan_in offsets that ProductBlock takes: of each term's scalar, then of its vector.
constexpr void write_terms(const ConvStep& step, int lanes, int* terms) {
  const ConvBlock block = conv_blocks[step.block];
  for (int term = 0; term < step.shape.fan_in(); ++term) {
    const int tap = step.tap_of(term);
    *terms++ = block.is_packed ? tap : term;
    *terms++ = block.is_packed ? (term + 1) * block.vectors * lanes : tap;
  }
  if (block.is_depthwise) write_places(step, lanes, terms);
}

// The blocks of a transposed Conv, whose rows are taps: for an output of one vector, and of more.
inline constexpr int narrow_transpose_block = 4;
inline constexpr int wide_transpose_block = 0;

// From the output of `shape`, which has no padding, back to its input.
constexpr ConvStep plan_transpose(ConvShape shape, int lanes) {
  drop_unused_strides(shape);
  const int area = shape.output.plane.area();
  ConvStep step = staged_for(shape, area <= lanes ? narrow_transpose_block : wide_transpose_block,
                             shape.window.stride);
  const ConvBlock block = conv_blocks[step.block];
  const std::int64_t run_length = round_up(area, block.vectors * lanes);
  step.run_length = static_cast<int>(run_length);
  step.scratch += block.rows * run_length;
  return step;
}

constexpr std::size_t transpose_term_count(const ConvShape& shape) {
  return static_cast<std::size_t>(2LL * shape.group_outputs() + shape.fan_in());
}

// ProductBlock's offsets for each channel of a group, and then the place of each tap.
constexpr void write_transpose_terms(const ConvStep& step, int* terms) {
  for (int channel = 0; channel < step.shape.group_outputs(); ++channel) {
    *terms++ = channel * step.shape.fan_in();
    *terms++ = channel * step.shape.output.plane.area();
  }
  for (int term = 0; term < step.shape.fan_in(); ++term) *terms++ = step.tap_of(term);
}

}  // namespace kinglet::detail::sample
