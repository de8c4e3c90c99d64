#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "tests/support/reference.hpp"
#include "tests/support/reference_tensors.hpp"

namespace kinglet::test {
namespace {

void run(const detail::DenseSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const int inputs = pass.layer.input[0];
  for (int output = 0; output < spec.outputs; ++output) {
    if (spec.has_bias) tensors.add_bias(output, output);
    for (int input = 0; input < inputs; ++input) {
      tensors.add_product(output, output * inputs + input, input);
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
    double top = tensors.input(i);
    for (int j = i % step; j < size_of(pass); j += step) top = std::max(top, tensors.input(j));
    double sum = 0;
    for (int j = i % step; j < size_of(pass); j += step) sum += std::exp(tensors.input(j) - top);
    const auto probability = [&](int j) { return std::exp(tensors.input(j) - top) / sum; };
    tensors.add_value(i, spec.takes_log ? std::log(probability(i)) : probability(i));
    for (int j = i % step; tensors.backward() && j < size_of(pass); j += step) {
      const double slope_of_log = (i == j ? 1 : 0) - probability(j);
      tensors.add_slope(i, j, spec.takes_log ? slope_of_log : slope_of_log * probability(i));
    }
  }
}

void run(const detail::LayerNormSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Shape shape = pass.layer.input;
  const int size = spec.is_of_last_axis ? shape[shape.rank - 1] : size_of(pass);
  for (int first = 0; first < size_of(pass); first += size) {
    const auto row = std::span(pass.input).subspan(std::size_t(first), std::size_t(size));
    double mean = 0;
    for (const double x : row) mean += x / size;
    mean *= 1 + pass.jitter;
    double variance = 0;
    for (const double x : row) variance += (x - mean) * (x - mean) / size;
    const double deviation = std::sqrt(variance + spec.epsilon);
    const auto standard = [&](int i) { return (tensors.input(first + i) - mean) / deviation; };
    for (int i = 0; i < size; ++i) {
      const double weight = spec.has_weight ? tensors.stored(pass.layer.tensors[0], i) : 1;
      tensors.add_value(first + i, weight * standard(i));
      if (spec.has_weight) tensors.add_weight_slope(first + i, i, standard(i));
      if (spec.has_bias) tensors.add_bias(first + i, i);
      for (int j = 0; tensors.backward() && j < size; ++j) {
        const double shared = (1 + standard(i) * standard(j) * (1 + pass.jitter)) / size;
        tensors.add_slope(first + i, first + j, weight * ((i == j ? 1 : 0) - shared) / deviation);
      }
    }
  }
}

void run(const detail::BatchNormSpec& /*spec*/, const LayerPass& pass, Tensors& tensors) {
  const int positions = positions_of(pass);
  for (int i = 0; i < size_of(pass); ++i) {
    tensors.add_product(i, i / positions, i);
    tensors.add_bias(i, i / positions);
  }
}

void run(const detail::PReluSpec& /*spec*/, const LayerPass& pass, Tensors& tensors) {
  for (int i = 0; i < size_of(pass); ++i) {
    pass.margin.note(tensors.input(i), 0);
    if (tensors.input(i) > 0) {
      tensors.add_input(i, i);
    } else {
      tensors.add_product(i, i / positions_of(pass), i);
    }
  }
}

void run(const detail::SliceSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const Shape shape = pass.layer.input;
  int inner = 1;
  for (int axis = spec.axis + 1; axis < shape.rank; ++axis) inner *= shape[axis];
  for (int input = 0, output = 0; input < size_of(pass); ++input) {
    const int place = input / inner % shape[spec.axis];
    if (place >= spec.begin && place < spec.end) tensors.add_input(output++, input);
  }
}

void run(const detail::ReduceSpec& spec, const LayerPass& pass, Tensors& tensors) {
  using enum detail::Reduction;
  std::vector<std::vector<int>> groups(tensors.output().size());
  for (int i = 0; i < size_of(pass); ++i) {
    groups[std::size_t(broadcast_source(pass.layer.output, pass.layer.input, i))].push_back(i);
  }
  for (int output = 0; const std::vector<int>& group : groups) {
    if (spec.reduction == sum || spec.reduction == mean) {
      const double share = spec.reduction == sum ? 1 : 1 / static_cast<double>(group.size());
      for (const int i : group) tensors.add_input(output, i, share);
    } else {
      const auto rank = [&](int i) { return (spec.reduction == max ? 1 : -1) * tensors.input(i); };
      const int best = *std::ranges::max_element(group, {}, rank);
      for (const int i : group) pass.margin.note(rank(i), rank(best));
      tensors.add_input(output, best);
    }
    ++output;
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

void run(const detail::ConstantSpec& spec, const LayerPass& pass, Tensors& tensors) {
  for (int i = 0; i < spec.shape.size(); ++i) {
    tensors.add_value(i, tensors.stored(pass.layer.fixed[0], i));
  }
}

// The user's own code, on a tile of one sample.
void run(const detail::CustomSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const detail::PlannedLayer& layer = pass.layer;
  const std::size_t first = layer.tensors.empty() ? 0 : layer.tensors.front().offset;
  const auto count = static_cast<int>(spec.infer(layer.input).parameters);
  const ParameterView parameters(pass.parameters.data() + first, count);
  spec.code.in_double.forward({1,
                               layer.input,
                               layer.output,
                               parameters,
                               {pass.input.data(), 1},
                               {tensors.output().data(), 1}});
  if (!tensors.backward()) return;
  spec.code.in_double.backward({1,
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
                detail::KeepSpec>
              Spec>
void run(const Spec& /*spec*/, const LayerPass& pass, Tensors& tensors) {
  for (int i = 0; i < pass.layer.input.size(); ++i) tensors.add_input(i, i);
}

template <class Spec>
  requires std::derived_from<Spec, detail::ContainerSpec> || std::same_as<Spec, detail::RecallSpec>
void run(const Spec& /*spec*/, const LayerPass& /*pass*/, Tensors& /*tensors*/) {
  throw std::logic_error("only a ReferencePass has the values that this layer needs");
}

}  // namespace

int broadcast_source(Shape from, Shape to, int index) {
  int source = 0;
  for (int axis = to.rank - 1, step = 1; axis >= 0; --axis) {
    if (from[axis] > 1) source += index % to[axis] * step;
    index /= to[axis];
    step *= from[axis];
  }
  return source;
}

Values reference_layer(const LayerPass& pass) {
  Tensors tensors(pass);
  std::visit([&](const auto& spec) { run(spec, pass, tensors); }, pass.layer.description.spec);
  return tensors.take_output();
}

}  // namespace kinglet::test
