#include <cmath>

#include "tests/support/reference.hpp"
#include "tests/support/reference_tensors.hpp"

namespace kinglet::test {
namespace {

using detail::Extent;
using detail::Image;

// For each tap of the window at an output position: the input position, or -1 in the padding.
std::vector<int> window_at(const detail::PlannedLayer& layer, const detail::Sliding& sliding,
                           int position) {
  const Extent input = detail::image_of(layer.input).plane;
  const Extent output = detail::image_of(layer.output).plane;
  const detail::Slide down = sliding.vertical(layer.input);
  const detail::Slide across = sliding.horizontal(layer.input);
  std::vector<int> taps;
  for (int i = 0; i < down.kernel; ++i) {
    for (int j = 0; j < across.kernel; ++j) {
      const auto y = position / output.width * down.stride + i * down.dilation - down.before;
      const auto x = position % output.width * across.stride + j * across.dilation - across.before;
      const bool inside = y >= 0 && y < input.height && x >= 0 && x < input.width;
      taps.push_back(inside ? static_cast<int>(y * input.width + x) : -1);
    }
  }
  return taps;
}

void run(const detail::DenseSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const int inputs = pass.layer.input[0];
  for (int output = 0; output < spec.outputs; ++output) {
    if (spec.has_bias) tensors.add_bias(output, output);
    for (int input = 0; input < inputs; ++input) {
      tensors.add_product(output, output * inputs + input, input);
    }
  }
}

void run(const detail::ConvSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Image input = detail::image_of(pass.layer.input);
  const int positions = detail::image_of(pass.layer.output).plane.area();
  const int group_inputs = input.channels / spec.groups;
  for (int position = 0; position < positions; ++position) {
    const std::vector<int> taps = window_at(pass.layer, spec.sliding, position);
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
    std::vector<int> taps = window_at(pass.layer, spec.sliding, position);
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
    std::vector<int> taps = window_at(pass.layer, spec.sliding, position);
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

int size_of(const LayerPass& pass) { return static_cast<int>(pass.input.size()); }
int positions_of(const LayerPass& pass) { return size_of(pass) / pass.layer.input[0]; }

void run(const detail::GlobalAvgPoolSpec& /*spec*/, const LayerPass& pass, Tensors& tensors) {
  const int positions = positions_of(pass);
  for (int i = 0; i < size_of(pass); ++i) tensors.add_input(i / positions, i, 1.0 / positions);
}

void run(const detail::PermuteSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Shape shape = pass.layer.input;
  for (int input = 0; input < size_of(pass); ++input) {
    int place[Shape::max_rank] = {};
    for (int axis = shape.rank - 1, rest = input; axis >= 0; rest /= shape[axis--]) {
      place[axis] = rest % shape[axis];
    }
    int output = 0;
    for (const int axis : spec.axes) output = output * shape[axis] + place[axis];
    tensors.add_input(output, input);
  }
}

void run(const detail::SoftmaxSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const int step = positions_of(pass);
  for (int i = 0; i < size_of(pass); ++i) {
    double sum = 0;
    for (int j = i % step; j < size_of(pass); j += step) sum += std::exp(tensors.input(j));
    const auto probability = [&](int j) { return std::exp(tensors.input(j)) / sum; };
    tensors.add_value(i, spec.takes_log ? std::log(probability(i)) : probability(i));
    for (int j = i % step; tensors.backward() && j < size_of(pass); j += step) {
      const double slope_of_log = (i == j ? 1 : 0) - probability(j);
      tensors.add_slope(i, j, spec.takes_log ? slope_of_log : slope_of_log * probability(i));
    }
  }
}

void run(const detail::LayerNormSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const int size = size_of(pass);
  double mean = 0;
  for (const double x : pass.input) mean += x / size;
  mean *= 1 + pass.jitter;
  double variance = 0;
  for (const double x : pass.input) variance += (x - mean) * (x - mean) / size;
  const double deviation = std::sqrt(variance + spec.epsilon);
  const auto standard = [&](int i) { return (tensors.input(i) - mean) / deviation; };
  for (int i = 0; i < size; ++i) {
    const double weight = tensors.stored(pass.layer.tensors[0], i);
    tensors.add_value(i, weight * standard(i));
    tensors.add_weight_slope(i, i, standard(i));
    tensors.add_bias(i, i);
    for (int j = 0; tensors.backward() && j < size; ++j) {
      const double shared = (1 + standard(i) * standard(j) * (1 + pass.jitter)) / size;
      tensors.add_slope(i, j, weight * ((i == j ? 1 : 0) - shared) / deviation);
    }
  }
}

void run(const detail::NormalizeSpec& /*spec*/, const LayerPass& pass, Tensors& tensors) {
  for (int i = 0; i < size_of(pass); ++i) {
    const auto fixed = [&](std::size_t which) {
      return tensors.stored(pass.layer.fixed[which], i / positions_of(pass));
    };
    tensors.add_input(i, i, fixed(1));
    tensors.add_value(i, fixed(2) - fixed(0) * fixed(1));
  }
}

// The user's own code, on a tile of one sample.
void run(const detail::CustomSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const detail::PlannedLayer& layer = pass.layer;
  const std::size_t first = layer.tensors.empty() ? 0 : layer.tensors.front().offset;
  const auto count = static_cast<int>(spec.infer(layer.input).parameters);
  const ParameterView parameters(pass.parameters.data() + first, count);
  spec.in_double.forward({1,
                          layer.input,
                          layer.output,
                          parameters,
                          {pass.input.data(), 1},
                          {tensors.output().data(), 1}});
  if (!tensors.backward()) return;
  spec.in_double.backward({1,
                           layer.input,
                           layer.output,
                           parameters,
                           {pass.input.data(), 1},
                           {pass.output_gradient->data(), 1},
                           {pass.input_gradient->data(), 1},
                           {pass.parameter_gradient->data() + first, count}});
}

template <class Type, class... Types>
concept OneOf = (std::same_as<Type, Types> || ...);

template <OneOf<detail::FlattenSpec, detail::ReshapeSpec, detail::ApplySpec, detail::DropoutSpec,
                detail::ResidualSpec>
              Spec>
void run(const Spec& /*spec*/, const LayerPass& pass, Tensors& tensors) {
  for (int i = 0; i < pass.layer.input.size(); ++i) tensors.add_input(i, i);
}

}  // namespace

Values reference_layer(const LayerPass& pass) {
  Tensors tensors(pass);
  std::visit([&](const auto& spec) { run(spec, pass, tensors); }, pass.layer.description.spec);
  return tensors.take_output();
}

}  // namespace kinglet::test
