// Primitives that have kernels of their own, in terms of operators and linear primitives.

#include <vector>

#include "src/base/fail.hpp"
#include "src/objective/tracer.hpp"

namespace kinglet::detail {
namespace {

struct Decomposer {
  Tracer& tracer;
  const Action& action;
  std::span<const Traced> x;

  [[nodiscard]] Source& source() const {
    return tracer.trace().sources[std::size_t(action.source)];
  }
  [[nodiscard]] Traced stored(int first, int count) const {
    return tracer.stored_values(action.source, first, count);
  }

  Traced operator()(const op::Sum& /*sum*/) const { return x[0] + x[1]; }

  Traced operator()(const op::Map& map) const {
    const Expression& function = source().plan->graph.functions[map.function];
    std::vector<int> arguments;
    for (const Traced operand : x) arguments.push_back(tracer.node_of(operand));
    const std::vector<int> copies = tracer.trace().nodes.call(function, arguments);
    return tracer.value_of(copies[static_cast<std::size_t>(function.outputs.front())]);
  }

  Traced operator()(const op::Softmax& softmax) const {
    const AroundAxis channels{1, softmax.planes.channels, softmax.planes.positions};
    const Traced largest = tracer.detach({tracer.max(x[0], channels), channels.inner});
    const Traced shifted = x[0] - tracer.repeat(largest, channels);
    const Traced total = tracer.sum(exp(shifted), channels);
    return softmax.takes_log ? shifted - tracer.repeat(log(total), channels)
                             : exp(shifted) * tracer.repeat(1 / total, channels);
  }

  Traced operator()(const op::LayerNorm& norm) const {
    const AroundAxis row{norm.rows, norm.size};
    const AroundAxis each_row{1, norm.rows, norm.size};
    const Traced centered = x[0] - tracer.repeat(tracer.sum(x[0], row) / norm.size, row);
    const Traced variance = tracer.sum(centered * centered, row) / norm.size;
    Traced y = centered * tracer.repeat(1 / sqrt(variance + norm.epsilon), row);
    if (norm.weights >= 0) y *= tracer.repeat(stored(norm.weights, norm.size), each_row);
    if (norm.biases >= 0) y += tracer.repeat(stored(norm.biases, norm.size), each_row);
    return y;
  }

  // With the running statistics: a Minimizer that trains it refuses the objective.
  Traced operator()(const op::BatchNorm& norm) const {
    source().differentiated_norm = action.layer;
    const int channels = norm.planes.channels;
    const AroundAxis plane{channels, norm.planes.positions};
    const Traced centered = x[0] - tracer.repeat(stored(norm.running, channels), plane);
    const Traced deviation = sqrt(stored(norm.running + channels, channels) + norm.epsilon);
    const Traced scale = tracer.repeat(stored(norm.parameters, channels) / deviation, plane);
    return centered * scale + tracer.repeat(stored(norm.parameters + channels, channels), plane);
  }

  Traced operator()(const op::Scan& /*scan*/) const { return unroll(tracer, action, x[0]); }

  Traced operator()(const op::Host& host) const {
    fail(
        "Objective: a derivative or a gradient passes through {} (layer {}), but a Custom layer "
        "has first derivatives only, and training needs those",
        host.code.name, action.layer);
  }

  Traced operator()(const auto& /*other*/) const {
    fail("Objective: layer {} has an operation that cannot be differentiated", action.layer);
  }
};

}  // namespace

Traced decompose(Tracer& tracer, const Action& action, std::span<const Traced> operands) {
  return std::visit(Decomposer{tracer, action, operands}, action.primitive);
}

}  // namespace kinglet::detail
