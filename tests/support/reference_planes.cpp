#include "tests/support/reference_tensors.hpp"

namespace kinglet::test {
namespace {

using detail::Extent;
using detail::Fill;
using detail::Image;

// The position that stands for one that may lie beyond an end of the axis, or -1 for a zero.
std::int64_t filled(std::int64_t position, std::int64_t length, Fill fill) {
  const bool is_before = position < 0;
  if (!is_before && position < length) return position;
  if (fill == Fill::reflect) return is_before ? -position : 2 * (length - 1) - position;
  if (fill == Fill::edge) return is_before ? 0 : length - 1;
  if (fill == Fill::circular) return is_before ? position + length : position - length;
  return -1;
}

// For each tap of the window at a position of `output`: the position in `input`, or -1.
std::vector<int> window_at(Shape input, Shape output, const detail::Sliding& sliding, int position,
                           Fill fill = Fill::zeros) {
  const int width = detail::image_of(output).plane.width;
  const detail::Slide down = sliding.vertical(input);
  const detail::Slide across = sliding.horizontal(input);
  const auto source = [&](const detail::Slide& axis, int place, int tap) {
    return filled(place * axis.stride + tap * axis.dilation - axis.before, axis.length, fill);
  };
  std::vector<int> taps;
  for (int i = 0; i < down.kernel; ++i) {
    for (int j = 0; j < across.kernel; ++j) {
      const std::int64_t y = source(down, position / width, i);
      const std::int64_t x = source(across, position % width, j);
      taps.push_back(y >= 0 && x >= 0 ? static_cast<int>(y * across.length + x) : -1);
    }
  }
  return taps;
}

}  // namespace

void run(const detail::ConvSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Image input = detail::image_of(pass.layer.input);
  const int positions = detail::image_of(pass.layer.output).plane.area();
  const int group_inputs = input.channels / spec.groups;
  for (int position = 0; position < positions; ++position) {
    const std::vector<int> taps =
        window_at(pass.layer.input, pass.layer.output, spec.sliding, position, spec.fill);
    int weight = 0;
    for (int channel = 0; channel < spec.channels; ++channel) {
      const int output = channel * positions + position;
      if (spec.has_bias) tensors.add_bias(output, channel);
      const int first = channel / (spec.channels / spec.groups) * group_inputs;
      for (int source = first; source < first + group_inputs; ++source) {
        for (const int tap : taps) {
          if (tap >= 0) tensors.add_product(output, weight, source * input.plane.area() + tap);
          ++weight;
        }
      }
    }
  }
}

void run(const detail::MaxPoolSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Image input = detail::image_of(pass.layer.input);
  const int positions = detail::image_of(pass.layer.output).plane.area();
  for (int position = 0; position < positions; ++position) {
    std::vector<int> taps = window_at(pass.layer.input, pass.layer.output, spec.sliding, position);
    std::erase(taps, -1);
    for (int channel = 0; channel < input.channels; ++channel) {
      const int plane = channel * input.plane.area();
      int best = plane + taps.front();
      for (const int tap : taps) {
        if (tensors.input(plane + tap) > tensors.input(best)) best = plane + tap;
      }
      for (const int tap : taps) pass.margin.note(tensors.input(plane + tap), tensors.input(best));
      tensors.add_input(channel * positions + position, best);
    }
  }
}

void run(const detail::AvgPoolSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Image input = detail::image_of(pass.layer.input);
  const Extent output = detail::image_of(pass.layer.output).plane;
  const auto padded_taps = [](const detail::Slide& axis, int place) {
    int count = 0;
    for (int tap = 0; tap < axis.kernel; ++tap)
      count += place * axis.stride + tap < axis.padded() ? 1 : 0;
    return count;
  };
  for (int position = 0; position < output.area(); ++position) {
    std::vector<int> taps = window_at(pass.layer.input, pass.layer.output, spec.sliding, position);
    std::erase(taps, -1);
    const int padded =
        padded_taps(spec.sliding.vertical(pass.layer.input), position / output.width) *
        padded_taps(spec.sliding.horizontal(pass.layer.input), position % output.width);
    const double share = 1.0 / (spec.counts_padding ? padded : static_cast<int>(taps.size()));
    for (int channel = 0; channel < input.channels; ++channel) {
      for (const int tap : taps) {
        tensors.add_input(channel * output.area() + position, channel * input.plane.area() + tap,
                          share);
      }
    }
  }
}

// Each input adds a window to the output. The weights are [input][output of its group][tap].
void run(const detail::ConvTransposeSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Image input = detail::image_of(pass.layer.input);
  const Image output = detail::image_of(pass.layer.output);
  const int area = output.plane.area();
  const int group_outputs = spec.channels / spec.groups;
  for (int i = 0; spec.has_bias && i < output.size(); ++i) tensors.add_bias(i, i / area);
  for (int position = 0; position < input.plane.area(); ++position) {
    const std::vector<int> taps =
        window_at(pass.layer.output, pass.layer.input, spec.sliding, position);
    int weight = 0;
    for (int source = 0; source < input.channels; ++source) {
      const int index = source * input.plane.area() + position;
      const int first = source / (input.channels / spec.groups) * group_outputs;
      for (int channel = first; channel < first + group_outputs; ++channel) {
        for (const int tap : taps) {
          if (tap >= 0) tensors.add_product(channel * area + tap, weight, index);
          ++weight;
        }
      }
    }
  }
}

void run(const detail::PaddingSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const int input_area = detail::image_of(pass.layer.input).plane.area();
  const Image output = detail::image_of(pass.layer.output);
  const int area = output.plane.area();
  for (int i = 0; i < output.size(); ++i) {
    const int source = window_at(pass.layer.input, pass.layer.output, {.pad_before = spec.before},
                                 i % area, spec.fill)[0];
    if (source >= 0) tensors.add_input(i, i / area * input_area + source);
  }
}

void run(const detail::UpsampleSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Extent input = detail::image_of(pass.layer.input).plane;
  const Image output = detail::image_of(pass.layer.output);
  const int area = output.plane.area();
  for (int i = 0; i < output.size(); ++i) {
    const int y = i % area / output.plane.width / spec.factor.height;
    const int x = i % output.plane.width / spec.factor.width;
    tensors.add_input(i, i / area * input.area() + y * input.width + x);
  }
}

}  // namespace kinglet::test
