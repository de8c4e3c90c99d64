// A Scan step by step, for the derivatives that its kernels do not give.

#include <fmt/format.h>

#include <array>

#include "src/base/fail.hpp"
#include "src/objective/tracer.hpp"

namespace kinglet::detail {
namespace {

constexpr int most_steps = 256;

class Unroller {
 public:
  Unroller(Tracer& tracer, const Action& action)
      : tracer_(tracer), action_(action), scan_(std::get<op::Scan>(action.primitive)) {
    if (!scan_.has_initial_state) return;
    hidden_ = stored(scan_.initial_state(), scan_.hidden);
    if (scan_.cell == Cell::lstm)
      cell_ = stored(scan_.initial_state() + scan_.hidden, scan_.hidden);
  }

  Traced run(Traced x) {
    const Traced all = take_steps(transposed(x, scan_.inputs, scan_.steps), scan_.steps);
    return scan_.gives_last_step ? hidden_ : transposed(all, scan_.steps, scan_.hidden);
  }

 private:
  Traced stored(int first, int count) {
    return tracer_.stored_values(action_.source, first, count);
  }

  Traced transposed(Traced x, int rows, int columns) {
    return tracer_.move({{rows, columns}, {columns, rows}, {{1}, {0}}}, x);
  }

  // From [time][input] to [time][hidden]. By halves, as each slice's gradient has the whole's size.
  Traced take_steps(Traced x, int count) {
    if (count == 1) return take_step(x);
    const std::array counts{count / 2, count - count / 2};
    std::array<AnyVector, 2> results{};
    for (const bool is_later : {scan_.is_reversed, !scan_.is_reversed}) {
      const std::size_t half = is_later ? 1 : 0;
      const Traced part =
          tracer_.slice({x, count * scan_.inputs}, is_later ? counts[0] * scan_.inputs : 0,
                        counts[half] * scan_.inputs);
      results[half] = {take_steps(part, counts[half]), counts[half] * scan_.hidden};
    }
    return tracer_.concat(results);
  }

  Traced affine(int weights, int biases, AnyVector x) {
    const op::Linear linear{{x.size, {}}, {scan_.rows(), {}}, {}, 1, false, weights};
    const Traced product = tracer_.apply({fmt::format("step {}", weights),
                                          action_.source,
                                          0,
                                          linear,
                                          {scan_.rows()},
                                          {},
                                          action_.layer},
                                         x);
    return product + stored(biases, scan_.rows());
  }

  Traced take_step(Traced x) {
    const Traced a = affine(scan_.input_weights(), scan_.input_biases(), {x, scan_.inputs});
    const Traced b = affine(scan_.hidden_weights(), scan_.hidden_biases(), {hidden_, scan_.hidden});
    const Traced both = a + b;
    const auto gate = [&](Traced sums, int index) {
      return tracer_.slice({sums, scan_.rows()}, index * scan_.hidden, scan_.hidden);
    };
    if (scan_.cell == Cell::lstm) {
      cell_ = sigmoid(gate(both, 1)) * cell_ + sigmoid(gate(both, 0)) * tanh(gate(both, 2));
      return hidden_ = sigmoid(gate(both, 3)) * tanh(cell_);
    }
    const Traced candidate = tanh(gate(a, 2) + sigmoid(gate(both, 0)) * gate(b, 2));
    return hidden_ = candidate + sigmoid(gate(both, 1)) * (hidden_ - candidate);
  }

  Tracer& tracer_;
  const Action& action_;
  op::Scan scan_;
  Traced hidden_ = 0;
  Traced cell_ = 0;
};

}  // namespace

Traced unroll(Tracer& tracer, const Action& action, Traced x) {
  if (const int steps = std::get<op::Scan>(action.primitive).steps; steps > most_steps) {
    fail(
        "Objective: a derivative or a gradient passes through the {} steps of layer {}, each of "
        "which is then written out; the limit is {} steps",
        steps, action.layer, most_steps);
  }
  return Unroller(tracer, action).run(x);
}

}  // namespace kinglet::detail
