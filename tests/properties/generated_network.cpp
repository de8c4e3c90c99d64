#include "tests/properties/generated_network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <kinglet/activations.hpp>
#include <kinglet/losses.hpp>
#include <utility>
#include <vector>

#include "src/base/shape_text.hpp"
#include "src/expression/known_activations.hpp"
#include "tests/properties/property.hpp"
#include "tests/support/custom_layers.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::LayerDescription;
using detail::LayerSpec;

// These bound the reference's time. Its Softmax and LayerNorm are quadratic.
constexpr int most_values = 2500;
constexpr int most_normalized = 150;

// Mostly within one register block, and otherwise several blocks with any remainder.
int draw_width() { return draw(1, draw_from({9, 9, 40, 40, 150})); }

template <class... Functions>
std::vector<MaybeActivation> traced() {
  return {detail::trace_activation(Functions{})...};
}

MaybeActivation draw_activation() {
  static const auto own_kernels = every_activation_path();
  static const auto others = traced<Elu, Gelu, GeluTanh, Silu, Softplus, Sin, Exp, Pow<2>>();
  const auto& choices = one_in(4) ? others : own_kernels;
  return choices[std::size_t(draw(0, int(choices.size()) - 1))];
}

// Half the time it is `least`, as in most networks.
detail::PerAxis draw_per_axis(Shape input, int least, int most) {
  if (!one_in(2)) return least;
  const int first = draw(least, most);
  if (input.rank == 3 && one_in(2)) return {first, draw(least, most)};
  return first;
}

detail::Sliding draw_sliding(Shape input, int most_dilation, int most_pad) {
  return {.kernel = one_in(2) ? draw(2, 3) : draw_per_axis(input, 1, 5),
          .stride = draw_per_axis(input, 1, 3),
          .dilation = draw_per_axis(input, 1, most_dilation),
          .pad_before = draw_per_axis(input, 0, most_pad),
          .pad_after = draw_per_axis(input, 0, most_pad)};
}

int draw_divisor(int number) {
  int divisor = draw(1, number);
  while (number % divisor != 0) --divisor;
  return divisor;
}

LayerSpec draw_linear(Shape input) {
  const bool has_bias = !one_in(4);
  if (input.rank == 1) return detail::DenseSpec{draw_width(), has_bias};
  const int groups = one_in(3) ? draw_divisor(input[0]) : 1;
  return detail::ConvSpec{(draw_width() + groups - 1) / groups * groups, draw_sliding(input, 3, 3),
                          groups, has_bias};
}

LayerSpec draw_reshape(Shape input) {
  Shape shape;
  int rest = static_cast<int>(input.size());
  for (int axes = draw(0, 3); axes > 0; --axes) {
    shape.append(draw_divisor(rest));
    rest /= shape[shape.rank - 1];
  }
  shape.append(one_in(2) ? -1 : rest);
  return detail::ReshapeSpec{shape};
}

LayerSpec draw_permute(Shape input) {
  Shape axes;
  for (int axis = 0; axis < input.rank; ++axis) {
    axes.append(axis);
    std::swap(axes.dimensions[axis], axes.dimensions[axis - draw(0, axis)]);
  }
  return detail::PermuteSpec{axes};
}

// It may well break its shape rule.
LayerSpec draw_spec(Shape input) {
  static_assert(std::variant_size_v<LayerSpec> == 15, "draw the new kind of layer too");
  if (!one_in(2)) return draw_linear(input);
  if (input.rank > 1 && one_in(3)) {
    if (one_in(3)) return detail::AvgPoolSpec{draw_sliding(input, 1, 1), one_in(2), one_in(2)};
    return detail::MaxPoolSpec{draw_sliding(input, 2, 1), one_in(2)};
  }
  // clang-format off
  switch (draw(0, 12)) {
    case 0: return detail::ApplySpec{};
    case 1: return detail::GlobalAvgPoolSpec{};
    case 2: return draw_reshape(input);
    case 3: return draw_permute(input);
    case 4: return detail::DropoutSpec{draw(0, 7) / 8.0};
    case 5: return detail::SoftmaxSpec{one_in(2)};
    case 6: return detail::LayerNormSpec{draw_from({0.1, 1e-5})};
    case 7: return detail::NormalizeSpec{};
    case 8: return detail::ResidualSpec{};
    // NeighbourProducts has a straight sum of its own, which must stay short.
    case 9: return input.size() <= 12 ? Custom<NeighbourProducts>::spec : Custom<Reverse>::spec;
    default: return detail::FlattenSpec{};
  }
  // clang-format on
}

template <class... Specs>
bool is_any(const LayerSpec& spec) {
  return (std::holds_alternative<Specs>(spec) || ...);
}

// Moves `shape` on to the output of the layers.
std::vector<LayerDescription> draw_layers(Shape& shape, int count, CustomLayers custom) {
  std::vector<LayerDescription> layers;
  while (std::ssize(layers) < count) {
    LayerDescription layer{draw_spec(shape)};
    const detail::Inferred result =
        std::visit([&](const auto& spec) { return spec.infer(shape); }, layer.spec);
    const bool is_quadratic = is_any<detail::SoftmaxSpec, detail::LayerNormSpec>(layer.spec);
    if (result.refused || result.output.size() > (is_quadratic ? most_normalized : most_values) ||
        result.parameters > 40000 ||
        (custom == CustomLayers::left_out && is_any<detail::CustomSpec>(layer.spec))) {
      layer.spec = detail::ApplySpec{};
      if (!one_in(8)) continue;
    } else if (is_any<detail::ResidualSpec>(layer.spec)) {
      Shape inner = shape;
      layer.body = draw_layers(inner, draw(0, 2), custom);
      if (inner != shape && shape.size() * inner.size() > 40000) continue;
      if (inner != shape) {
        layer.body.insert(
            layer.body.end(),
            {flatten(), dense(int(shape.size()), draw_activation()), {detail::ReshapeSpec{shape}}});
      }
    } else {
      shape = result.output;
    }
    if (is_any<detail::DenseSpec, detail::ConvSpec, detail::ApplySpec>(layer.spec))
      layer.activation = draw_activation();
    if (is_any<detail::ApplySpec>(layer.spec) && !layer.activation) layer.activation = relu();
    layers.push_back(std::move(layer));
  }
  return layers;
}

// Every output meets its neighbour and both targets.
detail::LossPlan whole_sample_loss(int outputs) {
  const auto function = [&](const detail::Traced* values) {
    detail::Traced sum = pow(values[0] - values[outputs], 2);
    for (int i = 1; i < outputs; ++i) {
      sum = sum + pow(values[i] - values[outputs + 1] * tanh(values[i - 1]), 2);
    }
    return sum;
  };
  return detail::SampleLossPlan{detail::trace(outputs + 2, function), 2};
}

std::string text_of(detail::PerAxis size) { return fmt::format("{}x{}", size.height, size.width); }

}  // namespace

detail::NetworkDescription draw_network(CustomLayers custom) {
  const int rank = draw(1, 3);
  Shape input{rank == 1 ? draw_width() : draw(1, draw_from({4, 18}))};
  while (input.rank < rank) input.append(draw(1, rank == 2 ? 30 : 11));
  Shape shape = input;
  return {input, draw_layers(shape, draw(1, 6), custom)};
}

detail::LossPlan draw_loss(const detail::Plan& plan) {
  const int outputs = plan.output_size;
  if (outputs == plan.output_shape[0] && one_in(2)) {
    CrossEntropy loss{.label_smoothing = draw_from({0.0, 0.25})};
    for (int i = one_in(2) ? 0 : outputs; i < outputs; ++i) {
      loss.class_weights.push_back(0.5 * (1 + i % 3));
    }
    return detail::plan_loss(loss);
  }
  if (outputs <= 20 && one_in(4)) return whole_sample_loss(outputs);
  return draw_from({squared_error(), detail::plan_loss(MeanAbsoluteError{}),
                    detail::plan_loss(Huber{0.5}), detail::plan_loss(BinaryCrossEntropy{})});
}

double work_of(const detail::Plan& plan) {
  double work = 50.0 * plan.output_size;
  for (const detail::PlannedLayer& layer : plan.layers) {
    const auto size = static_cast<double>(layer.output.size());
    work += 30 * size;
    if (is_any<detail::SoftmaxSpec, detail::LayerNormSpec>(layer.description.spec)) {
      work += size * size;
    } else if (!layer.tensors.empty()) {
      work += size * static_cast<double>(layer.tensors[0].shape.size()) / layer.output[0];
    }
  }
  return work;
}

std::string text_of(const detail::Plan& plan) {
  std::string text = fmt::format("Input<{}>\n", detail::join(plan.input_shape, ", "));
  for (const detail::PlannedLayer& layer : plan.layers) {
    text += fmt::format("{:{}}{} -> {}", "", 2 * layer.depth, layer.name,
                        detail::join(layer.output, "x"));
    const auto add_options = [&](const auto& spec) {
      if constexpr (requires { spec.sliding; }) {
        text += fmt::format(", stride {}, dilation {}, pad {} and {}", text_of(spec.sliding.stride),
                            text_of(spec.sliding.dilation), text_of(spec.sliding.pad_before),
                            text_of(spec.sliding.pad_after));
      }
      if constexpr (requires { spec.groups; }) text += fmt::format(", {} groups", spec.groups);
      if constexpr (requires { spec.has_bias; }) text += spec.has_bias ? "" : ", no bias";
    };
    std::visit(add_options, layer.description.spec);
    if (const auto& function = layer.description.activation) {
      text += ", " + detail::built_in_name(*function).value_or("swish");
    }
    text += '\n';
  }
  return text;
}

}  // namespace kinglet::test
