#include "tests/properties/generated_network.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <kinglet/activations.hpp>
#include <kinglet/losses.hpp>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "src/base/shape_text.hpp"
#include "src/expression/known_activations.hpp"
#include "src/graph/spelling.hpp"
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
constexpr int most_parameters = 40000;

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

detail::Fill draw_fill() {
  using enum detail::Fill;
  return draw_from({zeros, reflect, edge, circular});
}

LayerSpec draw_linear(Shape input) {
  const bool has_bias = !one_in(4);
  if (input.rank == 1) return detail::DenseSpec{draw_width(), has_bias};
  const int groups = one_in(3) ? draw_divisor(input[0]) : 1;
  const int channels = (draw_width() + groups - 1) / groups * groups;
  const detail::Sliding sliding = draw_sliding(input, 3, 3);
  if (one_in(4)) {
    return detail::ConvTransposeSpec{channels, sliding, draw_per_axis(input, 0, 2), groups,
                                     has_bias};
  }
  return detail::ConvSpec{channels, sliding, groups, has_bias,
                          one_in(3) ? draw_fill() : detail::Fill::zeros};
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

LayerSpec draw_slice(Shape input) {
  const int axis = draw(0, input.rank - 1);
  const int begin = draw(0, input[axis] - 1);
  return detail::SliceSpec{begin, draw(begin + 1, input[axis]), axis};
}

LayerSpec draw_reduction(Shape input) {
  using enum detail::Reduction;
  Shape axes;
  for (int axis = 0; axis < input.rank; ++axis) {
    if (one_in(2)) axes.append(axis);
  }
  return detail::ReduceSpec{draw_from({sum, mean, max, min}), axes};
}

// A layer that stands alone. It may well break its shape rule.
LayerSpec draw_spec(Shape input) {
  static_assert(std::variant_size_v<LayerSpec> == 32, "draw the new kind of layer too");
  if (draw(0, 2) == 0) return draw_linear(input);
  if (input.rank == 2 && one_in(4)) {
    const detail::RecurrentSpec spec{draw(1, draw_from({4, 14})), one_in(2), one_in(4), one_in(3)};
    return one_in(2) ? LayerSpec(detail::LstmSpec{spec}) : detail::GruSpec{spec};
  }
  if (input.rank > 1 && one_in(5)) {
    if (one_in(3)) return detail::AvgPoolSpec{draw_sliding(input, 1, 1), one_in(2), one_in(2)};
    return detail::MaxPoolSpec{draw_sliding(input, 2, 1), one_in(2)};
  }
  // clang-format off
  switch (draw(0, 18)) {
    case 0: return detail::ApplySpec{};
    case 1: return detail::GlobalAvgPoolSpec{};
    case 2: return draw_reshape(input);
    case 3: return draw_permute(input);
    case 4: return detail::DropoutSpec{draw(0, 7) / 8.0};
    case 5: return detail::SoftmaxSpec{one_in(2)};
    case 6: return detail::LayerNormSpec{draw_from({0.1, 1e-5}), one_in(2), !one_in(3), !one_in(3)};
    case 7: return detail::NormalizeSpec{};
    // NeighbourProducts has a straight sum of its own, which must stay short.
    case 8: return input.size() <= 12 ? Custom<NeighbourProducts>::spec : Custom<Reverse>::spec;
    case 9: return draw_slice(input);
    case 10: return draw_reduction(input);
    case 11: return detail::UpsampleSpec{draw_per_axis(input, 2, 3)};
    case 12: return detail::PReluSpec{};
    case 13: return detail::PaddingSpec{draw_per_axis(input, 1, 4), draw_per_axis(input, 0, 4), draw_fill()};
    case 14:
    case 15: return detail::BatchNormSpec{draw_from({0.1, 1e-5}), draw_from({0.1, 0.75})};
    case 16: return detail::ConstantSpec{input};
    default: return detail::FlattenSpec{};
  }
  // clang-format on
}

using Layers = std::vector<LayerDescription>;

// Draws layers in written order. A copy is where to go back to, if a container comes to nothing.
struct Drawing {
  CustomLayers custom;
  Shape shape;  // of the last layer's output
  int depth = 0;
  std::map<std::string, Shape> kept = {};

  Layers layers(int count) {
    Layers drawn;
    while (std::ssize(drawn) < count) {
      Drawing attempt = *this;
      if (auto layer = attempt.any_layer(); layer && attempt.shape.size() <= most_values) {
        drawn.push_back(std::move(*layer));
        *this = attempt;
      } else if (one_in(8)) {
        drawn.push_back(apply(relu()));
      }
    }
    return drawn;
  }

  std::optional<LayerDescription> any_layer() {
    if (depth < 2 && one_in(4 + 2 * depth)) {
      ++depth;
      std::optional layer = one_in(3) ? layers_in_turn() : branches();
      --depth;
      return layer;
    }
    const std::string name = draw_from({"a", "b"});
    if (kept.contains(name) && one_in(depth > 0 ? 2 : 5)) {
      shape = kept[name];
      return recall(name);
    }
    if (!one_in(6)) return single_layer();
    kept[name] = shape;
    return keep(name);
  }

  std::optional<LayerDescription> single_layer() {
    using namespace detail;  // NOLINT(google-build-using-namespace)
    LayerDescription layer{draw_spec(shape)};
    const Inferred result =
        std::visit([&](const auto& spec) { return spec.infer(shape); }, layer.spec);
    const bool is_quadratic = is_any<SoftmaxSpec, LayerNormSpec>(layer.spec);
    if (result.refused || (is_quadratic && shape.size() > most_normalized) ||
        result.parameters > most_parameters ||
        (custom == CustomLayers::left_out && is_any<CustomSpec>(layer.spec))) {
      return std::nullopt;
    }
    shape = result.output;
    if (is_any<DenseSpec, ConvSpec, ConvTransposeSpec, ApplySpec>(layer.spec)) {
      layer.activation = draw_activation();
    }
    if (is_any<ApplySpec>(layer.spec) && !layer.activation) layer.activation = relu();
    return layer;
  }

  // Appends the layers that give the shape `wanted`, unless they would be too large.
  bool lead_to(Shape wanted, Layers& body) {
    Shape with_channels = shape;
    with_channels.dimensions[0] = wanted[0];
    if (shape == wanted) return true;
    if (with_channels == wanted && (shape.rank == 2 || shape.rank == 3)) {
      if (shape[0] * wanted[0] * 9 > most_parameters) return false;
      body.push_back(
          conv(wanted[0], {.kernel = 3, .pad_before = 1, .pad_after = 1}, draw_activation()));
    } else {
      if (shape.size() * wanted.size() > most_parameters) return false;
      body.insert(
          body.end(),
          {flatten(), dense(int(wanted.size()), draw_activation()), {detail::ReshapeSpec{wanted}}});
    }
    shape = wanted;
    return true;
  }

  std::optional<LayerDescription> layers_in_turn() {
    const Shape input = shape;
    Layers body = layers(draw(0, 2));
    if (one_in(3)) return block(body);
    return lead_to(input, body) ? std::optional(residual(body)) : std::nullopt;
  }

  // Every branch after the first is led to a shape that fits those before it.
  std::optional<LayerDescription> branches() {
    const auto join = draw_from({add, add, concat, concat, multiply, combine});
    const Shape input = shape;
    Shape output;
    Layers all;
    for (int count = draw_from({2, 2, 3, 1}); count > 0; --count) {
      shape = input;
      Layers body = layers(draw(0, 2));
      Shape wanted = all.empty() ? shape : output;
      if (join == concat) {
        wanted.dimensions[0] = shape[0];
      } else if (one_in(3)) {
        for (int& length : std::span(wanted.dimensions, std::size_t(wanted.rank))) {
          if (one_in(2)) length = length > 1 ? 1 : 3;
        }
      }
      if (!lead_to(wanted, body)) return std::nullopt;
      if (all.empty()) {
        output = shape;
      } else if (join == concat) {
        output.dimensions[0] += shape[0];
      } else {
        std::ranges::transform(output, shape, output.dimensions, std::ranges::max);
      }
      all.push_back(body.size() == 1 && !one_in(3) ? body[0] : block(body));
    }
    shape = output;
    return join(all);
  }
};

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

}  // namespace

detail::NetworkDescription draw_network(CustomLayers custom) {
  const int rank = draw(1, 3);
  Shape input{rank == 1 ? draw_width() : draw(1, draw_from({4, 18}))};
  while (input.rank < rank) input.append(draw(1, rank == 2 ? 30 : 11));
  return {input, Drawing{custom, input}.layers(draw(1, 6))};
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
    } else if (is_any<detail::LstmSpec, detail::GruSpec>(layer.description.spec)) {
      for (const detail::ParameterTensor& tensor : layer.tensors) {
        work += 8.0 * layer.input[1] * static_cast<double>(tensor.shape.size());  // on a tape
      }
    } else if (!layer.tensors.empty()) {
      work += size * static_cast<double>(layer.tensors[0].shape.size()) / layer.output[0];
    }
  }
  return work;
}

std::string text_of(const detail::Plan& plan) {
  std::string text = fmt::format("Input<{}>\n", detail::join(plan.input_shape, ", "));
  for (const detail::PlannedLayer& layer : plan.layers) {
    text += fmt::format("{:{}}{} -> {} {}", "", 2 * layer.depth, layer.name,
                        detail::join(layer.output, "x"),
                        fmt::join(detail::spelling_of(layer.description.spec).options, " "));
    if (const auto& function = layer.description.activation) {
      text += ", " + detail::built_in_name(*function).value_or("functor");
    }
    text += '\n';
  }
  return text;
}

}  // namespace kinglet::test
