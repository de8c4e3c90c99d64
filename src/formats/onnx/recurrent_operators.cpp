// LSTM and GRU, and the operators that pick a step or a final state from their results.

#include <algorithm>

#include "src/formats/onnx/call.hpp"
#include "src/formats/onnx/recurrent_gates.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

using Names = std::vector<std::string>;

// Returns the count of directions.
std::int64_t check_attributes(const Call& call, Cell cell) {
  call.require("layout", 0, 0);
  call.require("input_forget", 0, 0);
  if (cell == Cell::gru) call.require("linear_before_reset", 1, 0);
  if (call.has_input(4)) fail("it has sequence_lens, and all sequences must have one length");
  const std::string direction = call.find<std::string>("direction").value_or("forward");
  if (direction != "forward" && direction != "bidirectional") {
    fail("attribute direction must be forward or bidirectional");
  }
  Names usual;
  for (int count = direction == "forward" ? 1 : 2; count > 0; --count) {
    usual.insert(usual.end(), {"Sigmoid", "Tanh"});
    if (cell == Cell::lstm) usual.emplace_back("Tanh");
  }
  if (call.find<Names>("activations").value_or(usual) != usual) {
    fail("attribute activations must have its default");
  }
  return direction == "forward" ? 1 : 2;
}

// Zeros for an input that is left out.
Numbers values_of(const Call& call, std::size_t input, const Integers& shape) {
  call.reserve(shape);
  if (input > 2 && !call.has_input(input)) return Numbers(std::size_t(count_of(shape)));
  const Tensor& tensor = call.constant(input);
  if (tensor.shape == shape) return tensor.values;
  fail("input {} has the shape {}, and must have {}", input + 1, shape_text(tensor.shape),
       shape_text(shape));
}

// As [direction][hidden].
Numbers initial_state(const Call& call, std::size_t input, std::int64_t directions,
                      std::int64_t hidden) {
  const bool is_for_each = call.has_input(input) && call.import.batch > 1 &&
                           count_of(call.constant(input).shape) != directions * hidden;
  const Integers shape{directions, is_for_each ? call.import.batch : 1, hidden};
  const Numbers all = values_of(call, input, shape);
  if (all != strided(all, shape, {shape[1] * hidden, 0, 1})) {
    fail("input {}, an initial state, differs between samples", input + 1);
  }
  return strided(all, {directions, hidden}, {shape[1] * hidden, 1});
}

template <Cell Kind>
SymbolicValue recurrent(const Call& call) {
  const std::int64_t directions = check_attributes(call, Kind);
  PendingValue x = call.pending(0);
  if (x.shape.size() != 3 || x.shape[1] != 1 || (x.batch_axis != 1 && call.import.batch != 1)) {
    fail("its input must be [time][batch][channels], from a graph whose own has the batch first");
  }
  const Integers& given = call.constant(2).shape;
  const std::int64_t hidden = call.integer("hidden_size", given.empty() ? 0 : given.back());
  if (hidden < 1 || hidden > largest_size) fail("attribute hidden_size is {}", hidden);
  const std::int64_t gates = op::Scan{Kind}.gates();
  const Numbers of_input = values_of(call, 1, {directions, gates * hidden, x.shape[2]});
  const Numbers of_hidden = values_of(call, 2, {directions, gates * hidden, hidden});
  const Numbers biases = values_of(call, 3, {directions, 2 * gates * hidden});
  std::vector<Numbers> states{initial_state(call, 5, directions, hidden)};
  if (Kind == Cell::lstm) states.push_back(initial_state(call, 6, directions, hidden));
  const bool has_state = std::ranges::any_of(states, [](const Numbers& state) {
    return std::ranges::count(state, 0.0) < std::ssize(state);
  });

  Numbers values;
  const auto append = [&](const Numbers& from, std::int64_t index, std::int64_t size) {
    values.insert(values.end(), from.begin() + index * size, from.begin() + (index + 1) * size);
  };
  const auto append_gates = [&](const Numbers& from, std::int64_t index, std::int64_t columns) {
    for (std::size_t gate = 0; gate < std::size_t(gates); ++gate) {
      append(from, index * gates + onnx_gates(Kind)[gate], hidden * columns);
    }
  };
  for (std::int64_t direction = 0; direction < directions; ++direction) {
    append_gates(of_input, direction, x.shape[2]);
    append_gates(of_hidden, direction, hidden);
    append_gates(biases, 2 * direction, 1);
    append_gates(biases, 2 * direction + 1, 1);
    for (const Numbers& state : states) append(state, direction, has_state ? hidden : 0);
  }

  Steps& steps = call.steps();
  x.batch_axis = 1;
  x = steps.transpose(x, {1, 2, 0});
  const CellSpec<Kind> spec{{int(hidden), has_state, call.output == 1, directions == 2}};
  const std::size_t step = steps.add(steps.view(x, sample_shape(x.shape)), spec, std::move(values));
  if (spec.gives_last_step) return PendingValue{step, {directions, 1, hidden}, 0, 1};
  const PendingValue y = steps.transpose({step, {1, directions * hidden, x.shape[2]}}, {2, 0, 1});
  return PendingValue{y.step, {x.shape[2], directions, 1, hidden}, 0, 2};
}

// A step for the same layer with LastStep, if `sequence` is one's result as [time][channels].
template <class Spec>
std::optional<std::size_t> as_last_step(Steps& steps, const Step& sequence) {
  const Step& layer = steps[sequence.parent];
  const auto* spec = std::get_if<Spec>(&layer.layer.spec);
  if (spec == nullptr || spec->is_bidirectional) return std::nullopt;
  steps.reserve(std::ssize(layer.values));
  return steps.add(layer.parent, Spec{{spec->hidden, spec->has_initial_state, true}}, layer.values);
}

// The step that gives part `index` of `count`, in each of `rows` rows of the value.
std::size_t part_of(Steps& steps, const PendingValue& whole, int rows, int index, int count) {
  const int size = static_cast<int>(whole.size()) / rows / count;
  const std::size_t step = steps.settle(whole);
  if (std::holds_alternative<PermuteSpec>(steps[step].layer.spec) &&
      steps[step].output == Shape{count, size} && index == count - 1 && rows == 1) {
    if (const auto last = as_last_step<LstmSpec>(steps, steps[step])) return *last;
    if (const auto last = as_last_step<GruSpec>(steps, steps[step])) return *last;
  }
  return steps.add(steps.view(whole, rows == 1 ? Shape{count * size} : Shape{rows, count * size}),
                   SliceSpec{index * size, (index + 1) * size, rows == 1 ? 0 : 1});
}

}  // namespace

PendingValue pick(const Call& call) {
  const auto* stack = call.get_if<FinalStates>(0);
  const std::vector parts = stack != nullptr ? stack->layers : std::vector{call.pending(0)};
  const std::size_t axis = axis_among(parts[0].shape.size(), call.integer("axis", 0), "axis");
  if (axis == parts[0].batch_axis) call.keep_batch(0, "axis");
  if (!call.constant(1).shape.empty() || (stack != nullptr && axis != 0)) {
    fail("it must take one index, and from the states of several layers, along their first axis");
  }
  const std::int64_t count = parts[0].shape[axis];
  const std::int64_t size = count * std::ssize(parts);
  std::int64_t index = integers_in(call.constant(1))[0];
  if (index < -size || index >= size) fail("index {} is outside an axis of {}", index, size);
  if (index < 0) index += size;
  PendingValue part = parts[std::size_t(index / count)];
  if (count > 1) {
    const auto rows = static_cast<int>(count_of(std::span(part.shape).first(axis)));
    part.step = part_of(call.steps(), part, rows, int(index % count), int(count));
    part.function = 0;
  }
  part.shape.erase(part.shape.begin() + static_cast<std::ptrdiff_t>(axis));
  if (axis == part.batch_axis) part.batch_axis = 0;
  if (axis < part.batch_axis) --part.batch_axis;
  return part;
}

std::optional<SymbolicValue> join_states(const Call& call) {
  Steps& steps = call.steps();
  const PendingValue& first = call.pending(0);
  const std::size_t axis = axis_among(first.shape.size(), call.integer("axis", 0), "axis");
  const std::size_t whole = steps[first.step].parent;
  FinalStates states;
  bool restores_whole = axis == 1 && first.shape == Integers{1, first.size()};
  for (int begin = 0; states.layers.size() < call.inputs.size(); begin += int(first.size())) {
    const PendingValue& part = states.layers.emplace_back(call.pending(states.layers.size()));
    if (part.shape != first.shape || part.batch_axis != first.batch_axis) return std::nullopt;
    const auto* slice = std::get_if<SliceSpec>(&steps[part.step].layer.spec);
    restores_whole = restores_whole && slice != nullptr && part.function == 0 &&
                     steps[part.step].parent == whole && slice->begin == begin;
  }
  if (axis == 0 && first.batch_axis == 1) return states;
  const Shape all = sample_shape({1, first.size() * std::ssize(call.inputs)});
  if (!restores_whole || first.batch_axis != 0 || steps[whole].output != all) return std::nullopt;
  return PendingValue{whole, {1, all[0]}};
}

std::vector<KnownOperator> recurrent_operators() {
  return {{"LSTM",
           recurrent<Cell::lstm>,
           7,
           {"activations", "direction", "hidden_size", "layout", "input_forget"},
           "",
           2},
          {"GRU",
           recurrent<Cell::gru>,
           6,
           {"activations", "direction", "hidden_size", "layout", "linear_before_reset"},
           "",
           2}};
}

}  // namespace kinglet::detail::onnx_graph
