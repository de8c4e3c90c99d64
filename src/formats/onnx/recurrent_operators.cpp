// An LSTM or a GRU becomes that layer, if it is as PyTorch's and starts from a constant state.
// Any other is written out step by step.

#include <algorithm>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/recurrence.hpp"
#include "src/formats/onnx/recurrent_gates.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

void check_shape(const Call& call, std::size_t input, const Integers& shape) {
  if ((input > 2 && !call.has_input(input)) || call.shape(input) == shape) return;
  fail("input {} has the shape {}, and must have {}", input + 1, shape_text(call.shape(input)),
       shape_text(shape));
}

// With an attribute `layout` of 1, the batch comes before time and the directions.
SymbolicValue in_layout(const Call& call, const SymbolicValue& x, const Axes& order) {
  return call.integer("layout", 0) == 0 ? x : transposed(call, x, order);
}

Recurrence recurrence_of(const Call& call) {
  const std::string& type = call.node.type;
  call.require("input_forget", 0, 0);
  const auto direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  Recurrence cell{.gates = type == "LSTM"  ? 4
                           : type == "GRU" ? 3
                                           : 1,
                  .directions = direction == "bidirectional" ? 2 : 1,
                  .is_reversed = direction == "reverse"};
  for (std::int64_t count = 0; count < cell.directions; ++count) {
    if (cell.gates > 1) cell.activations.emplace_back("Sigmoid");
    cell.activations.insert(cell.activations.end(), cell.gates == 4 ? 2 : 1, "Tanh");
  }
  const auto given = call.find<std::vector<std::string>>("activations").value_or(cell.activations);
  const auto is_known = [](auto& name) {
    return name == "Sigmoid" || name == "Tanh" || name == "Relu";
  };
  if (given.size() < cell.activations.size() || !std::ranges::all_of(given, is_known)) {
    fail("attribute activations must name {} of Sigmoid, Tanh and Relu", cell.activations.size());
  }
  cell.is_as_in_pytorch = std::exchange(cell.activations, given) == given && cell.gates > 1 &&
                          !cell.is_reversed && !call.has_input(7) && !call.find<double>("clip") &&
                          (cell.gates == 4 || call.integer("linear_before_reset", 0) != 0);

  if (call.shape(0).size() != 3) fail("its input must have axes for time, the batch and channels");
  cell.x = call.computed(in_layout(call, call.value(0), {1, 0, 2}));
  Call::keep_samples_apart(cell.x, 0, 0);
  Call::keep_samples_apart(cell.x, 2, 2);
  const Integers shape = call.shape_of(cell.x);
  cell.hidden = call.integer("hidden_size", call.shape(2).empty() ? 0 : call.shape(2).back());
  if (cell.hidden < 1 || cell.hidden > largest_size)
    fail("attribute hidden_size is {}", cell.hidden);
  check_shape(call, 1, {cell.directions, cell.gates * cell.hidden, shape[2]});
  check_shape(call, 2, {cell.directions, cell.gates * cell.hidden, cell.hidden});
  check_shape(call, 3, {cell.directions, 2 * cell.gates * cell.hidden});
  check_shape(call, 7, {cell.directions, 3 * cell.hidden});
  if (call.has_input(4) &&
      std::ranges::count(call.constant(4).values, double(shape[0])) != shape[1]) {
    fail("it has sequence_lens, and all sequences must have the whole length");
  }
  const Integers state{cell.directions, shape[1], cell.hidden};
  for (std::size_t input = 5; input < (cell.gates == 4 ? 7U : 6U); ++input) {
    const bool is_given = call.has_input(input);
    check_shape(call, input, call.integer("layout", 0) == 0 ? state : permuted(state, {1, 0, 2}));
    cell.states.push_back(is_given ? in_layout(call, call.value(input), {1, 0, 2})
                                   : expanded(call, make_number(0), state));
  }
  return cell;
}

// Each as [direction][hidden], if they are constants and the same for each sample.
std::optional<std::vector<Numbers>> constant_states(const Recurrence& cell) {
  std::vector<Numbers> states;
  for (const SymbolicValue& state : cell.states) {
    const auto* constant = std::get_if<Constant>(&state);
    if (constant == nullptr) return std::nullopt;
    const auto& [shape, values] = std::tie((*constant)->shape, (*constant)->values);
    const std::int64_t each = shape[1] * cell.hidden;
    if (values != strided(values, shape, {each, 0, 1})) return std::nullopt;
    states.push_back(strided(values, {cell.directions, cell.hidden}, {each, 1}));
  }
  return states;
}

Numbers layer_values(const Call& call, const Recurrence& cell, const std::vector<Numbers>& states) {
  call.reserve({cell.directions, cell.gates * cell.hidden, cell.x.shape[2] + cell.hidden + 2});
  const Numbers biases = call.has_input(3)
                             ? call.constant(3).values
                             : Numbers(std::size_t(2 * cell.directions * cell.gates * cell.hidden));
  Numbers values;
  const auto append = [&](const Numbers& from, std::int64_t index, std::int64_t size) {
    values.insert(values.end(), from.begin() + index * size, from.begin() + (index + 1) * size);
  };
  const auto append_gates = [&](const Numbers& from, std::int64_t index, std::int64_t columns) {
    const std::array order = onnx_gates(cell.gates == 4 ? Cell::lstm : Cell::gru);
    for (std::size_t gate = 0; gate < std::size_t(cell.gates); ++gate) {
      append(from, index * cell.gates + order[gate], cell.hidden * columns);
    }
  };
  for (std::int64_t direction = 0; direction < cell.directions; ++direction) {
    append_gates(call.constant(1).values, direction, cell.x.shape[2]);
    append_gates(call.constant(2).values, direction, cell.hidden);
    append_gates(biases, 2 * direction, 1);
    append_gates(biases, 2 * direction + 1, 1);
    for (const Numbers& state : states) append(state, direction, cell.hidden);
  }
  return values;
}

// Y, if it is wanted, and Y_h.
SymbolicValues as_recurrent_layer(const Call& call, const Recurrence& cell,
                                  std::vector<Numbers> states) {
  const auto is_zero = [](const Numbers& state) { return state == Numbers(state.size()); };
  if (std::ranges::all_of(states, is_zero)) states.clear();
  Steps& steps = call.steps();
  const std::int64_t length = cell.x.shape[0];
  const PendingValue signal = steps.transpose(steps.transpose(cell.x, {1, 0, 2}), {0, 2, 1});
  const RecurrentSpec spec{int(cell.hidden), !states.empty(), !call.wants(0), cell.directions == 2};
  const std::size_t layer = steps.add(steps.view(signal, sample_shape(signal.shape)),
                                      cell.gates == 4 ? LayerSpec(LstmSpec{spec}) : GruSpec{spec},
                                      layer_values(call, cell, states));
  if (spec.gives_last_step) return {{}, cell.x.after(layer, {cell.directions, 1, cell.hidden})};

  const PendingValue channels = signal.after(layer, {1, cell.directions * cell.hidden, length});
  PendingValue y = steps.transpose(channels, {2, 0, 1});
  y.shape = {length, cell.directions, 1, cell.hidden};
  if (y.batch) y.batch->axis = 2;
  if (!call.wants(1)) return {y};
  SymbolicValues finals;
  for (std::int64_t direction = 0; direction < cell.directions; ++direction) {
    const SymbolicValue last = picked(call, channels, 2, direction == 0 ? length - 1 : 0);
    finals.push_back(sliced(call, last, 1, direction * cell.hidden, cell.hidden));
  }
  return {y, stacked(call, std::move(finals), 0)};
}

SymbolicValues recurrent(const Call& call) {
  const Recurrence cell = recurrence_of(call);
  const std::optional states = constant_states(cell);
  const auto is_computed = [&](std::size_t input) {
    return call.get_if<PendingValue>(input) != nullptr;
  };
  const bool has_layer = cell.is_as_in_pytorch && states && !call.wants(2) &&
                         cell.x.shape[1] == 1 && !is_computed(1) && !is_computed(2) &&
                         !is_computed(3);
  SymbolicValues results =
      has_layer ? as_recurrent_layer(call, cell, *states) : written_out(call, cell);
  for (std::size_t output = 0; output < results.size(); ++output) {
    if (!call.wants(output)) continue;
    results[output] =
        in_layout(call, results[output], output == 0 ? Axes{2, 0, 1, 3} : Axes{1, 0, 2});
  }
  return results;
}

}  // namespace

std::vector<KnownOperator> recurrent_operators() {
  const auto common_and = [](std::vector<std::string_view> others) {
    others.insert(others.end(), {"activations", "clip", "direction", "hidden_size", "layout"});
    return others;
  };
  return {{"LSTM", recurrent, 8, common_and({"input_forget"})},
          {"GRU", recurrent, 6, common_and({"linear_before_reset"})},
          {"RNN", recurrent, 6, common_and({})}};
}

}  // namespace kinglet::detail::onnx_graph
