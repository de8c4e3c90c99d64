#include "src/formats/onnx/recurrence.hpp"

#include "src/formats/onnx/moves.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// One direction. Its values are [batch][channels].
class WrittenCell {
 public:
  WrittenCell(const Call& call, const Recurrence& cell, std::int64_t direction)
      : call_(call), cell_(cell), direction_(direction) {
    for (const SymbolicValue& all : cell.states) state.push_back(picked(call, all, 0, direction));
    weights_ = transposed(call, own(2), {1, 0});
  }

  // W x and its bias, for all steps.
  [[nodiscard]] SymbolicValue projected_input() const {
    return biased(call_("MatMul", {cell_.x, transposed(call_, own(1), {1, 0})}), 0, cell_.gates);
  }

  void advance(const SymbolicValue& input) {
    if (cell_.gates == 3) return advance_gru(input);
    // Unlike an Add it keeps the product's flat shape, from which the gates are cut directly.
    const SymbolicValue sums = combined(call_, {recurrent_part(state[0], 0, cell_.gates), input},
                                        [](Elements v) { return v[0] + v[1]; });
    if (cell_.gates == 4) return advance_lstm(sums);
    state[0] = combined(call_, {sums}, [&](Elements v) { return gate(0, v[0]); });
  }

  SymbolicValues state;

 private:
  using Elements = std::span<const Traced>;

  // ONNX's gates are i, o, f and c, of which the first three may have peepholes.
  void advance_lstm(const SymbolicValue& sums) {
    const auto sum_for = [&](std::int64_t index) {
      if (!call_.has_input(7)) return part(sums, index);
      return add(part(sums, index), call_("Mul", {state[1], part(own(7), index)}));
    };
    state[1] = combined(call_, {sum_for(2), state[1], sum_for(0), part(sums, 3)}, [&](Elements v) {
      return gate(0, v[0]) * v[1] + gate(0, v[2]) * gate(1, v[3]);
    });
    state[0] = combined(call_, {state[1], sum_for(1)},
                        [&](Elements v) { return gate(0, v[1]) * activation(2, v[0]); });
  }

  // Its gates are z, r and h.
  void advance_gru(const SymbolicValue& input) {
    const SymbolicValue& h = state[0];
    const bool resets_last = call_.integer("linear_before_reset", 0) != 0;
    const SymbolicValue sums = recurrent_part(h, 0, resets_last ? 3 : 2);
    SymbolicValues operands{part(input, 1), part(sums, 1), h};
    const auto reset = [&](Elements v) { return gate(0, v[0] + v[1]); };
    const auto reset_state = [&](Elements v) { return reset(v) * v[2]; };
    operands.push_back(resets_last ? part(sums, 2)
                                   : recurrent_part(combined(call_, operands, reset_state), 2, 1));
    operands.insert(operands.end(), {part(input, 2), part(input, 0), part(sums, 0)});
    state[0] = combined(call_, operands, [&](Elements v) {
      const Traced fresh = gate(1, v[4] + (resets_last ? reset(v) * v[3] : v[3]));
      return fresh + gate(0, v[5] + v[6]) * (v[2] - fresh);
    });
  }

  [[nodiscard]] SymbolicValue own(std::size_t input) const {
    return picked(call_, call_.value(input), 0, direction_);
  }
  // Of the last axis, counted in gates.
  [[nodiscard]] SymbolicValue part(const SymbolicValue& x, std::int64_t first,
                                   std::int64_t count = 1) const {
    return sliced(call_, x, call_.shape_of(x).size() - 1, first * cell_.hidden,
                  count * cell_.hidden);
  }
  [[nodiscard]] SymbolicValue biased(const SymbolicValue& x, std::int64_t first,
                                     std::int64_t count) const {
    return call_.has_input(3) ? add(x, part(own(3), first, count)) : x;
  }
  [[nodiscard]] SymbolicValue recurrent_part(const SymbolicValue& h, std::int64_t first,
                                             std::int64_t count) const {
    return biased(call_("MatMul", {h, part(weights_, first, count)}), cell_.gates + first, count);
  }
  [[nodiscard]] Traced activation(std::int64_t index, Traced x) const {
    const std::int64_t each = std::max<std::int64_t>(cell_.gates - 1, 1);
    const std::string& name =
        cell_.activations[static_cast<std::size_t>(direction_ * each + index)];
    return name == "Sigmoid" ? sigmoid(x) : name == "Tanh" ? tanh(x) : max(x, 0);
  }
  [[nodiscard]] Traced gate(std::int64_t index, Traced sum) const {
    const std::optional bound = call_.find<double>("clip");
    return activation(index, bound ? min(max(sum, -*bound), *bound) : sum);
  }
  [[nodiscard]] SymbolicValue add(const SymbolicValue& a, const SymbolicValue& b) const {
    return call_("Add", {a, b});
  }

  const Call& call_;
  const Recurrence& cell_;
  std::int64_t direction_;
  SymbolicValue weights_;
};

}  // namespace

SymbolicValues written_out(const Call& call, const Recurrence& cell) {
  const std::int64_t length = cell.x.shape[0];
  constexpr std::int64_t layers_in_a_step = 32;
  if (length * cell.directions >
      std::max<std::int64_t>(call.import.limits.layers / layers_in_a_step, 2)) {
    fail(
        "with a state among the graph's inputs or outputs, or a cell unlike PyTorch's, each of its "
        "{} steps takes layers of its own; pass --shape with fewer steps, --fix NAME=0 for the "
        "states and --output without them, or raise --layers",
        length);
  }
  std::vector<SymbolicValues> outputs(1 + cell.states.size());  // each by direction
  for (std::int64_t direction = 0; direction < cell.directions; ++direction) {
    WrittenCell written(call, cell, direction);
    const SymbolicValue inputs = written.projected_input();
    SymbolicValues sequence(static_cast<std::size_t>(length));
    for (std::int64_t step = 0; step < length; ++step) {
      const std::int64_t time = direction == 1 || cell.is_reversed ? length - 1 - step : step;
      written.advance(picked(call, inputs, 0, time));
      sequence[static_cast<std::size_t>(time)] = written.state[0];
    }
    outputs[0].push_back(stacked(call, std::move(sequence), 0));
    for (std::size_t i = 0; i < cell.states.size(); ++i) outputs[i + 1].push_back(written.state[i]);
  }
  SymbolicValues results;
  for (SymbolicValues& parts : outputs) {
    results.push_back(stacked(call, std::move(parts), results.empty() ? 1 : 0));
  }
  return results;
}

}  // namespace kinglet::detail::onnx_graph
