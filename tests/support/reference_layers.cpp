#include <functional>

#include "tests/support/reference.hpp"

namespace kinglet::test {
namespace {

using detail::Extent;
using detail::Image;

// The values of a pass, by int.
class Tensors {
 public:
  explicit Tensors(const LayerPass& pass)
      : pass_(pass), output_(static_cast<std::size_t>(pass.layer.output.size())) {}

  [[nodiscard]] double input(int index) const { return pass_.input[std::size_t(index)]; }

  // output += input
  void add_input(int output, int input) {
    output_[std::size_t(output)] += pass_.input[std::size_t(input)];
    if (backward()) (*pass_.input_gradient)[std::size_t(input)] += gradient(output);
  }

  // output += weight * input
  void add_product(int output, int weight, int input) {
    const std::size_t at = pass_.layer.tensors[0].offset + std::size_t(weight);
    output_[std::size_t(output)] += pass_.parameters[at] * pass_.input[std::size_t(input)];
    if (!backward()) return;
    (*pass_.input_gradient)[std::size_t(input)] += gradient(output) * pass_.parameters[at];
    (*pass_.parameter_gradient)[at] += gradient(output) * pass_.input[std::size_t(input)];
  }

  // output += bias
  void add_bias(int output, int bias) {
    const std::size_t at = pass_.layer.tensors[1].offset + std::size_t(bias);
    output_[std::size_t(output)] += pass_.parameters[at];
    if (backward()) (*pass_.parameter_gradient)[at] += gradient(output);
  }

  Values take_output() { return std::move(output_); }

 private:
  [[nodiscard]] bool backward() const { return pass_.output_gradient != nullptr; }
  [[nodiscard]] double gradient(int output) const {
    return (*pass_.output_gradient)[std::size_t(output)];
  }

  const LayerPass& pass_;
  Values output_;
};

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

template <class Spec>
  requires std::same_as<Spec, detail::FlattenSpec> || std::same_as<Spec, detail::ApplySpec>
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
