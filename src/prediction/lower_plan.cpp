#include "src/prediction/lower_plan.hpp"

#include <algorithm>
#include <kinglet/activations.hpp>
#include <kinglet/detail/sample/lower.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/shape_text.hpp"
#include "src/expression/known_activations.hpp"

namespace kinglet::detail {
namespace {

sample::Fused recognize(const Expression& function) {
  if (computes<Relu>(function)) return sample::Fused::relu;
  return computes<Tanh>(function) ? sample::Fused::tanh : sample::Fused::none;
}

}  // namespace

InstructionSet fastest_set(const Plan& plan, InstructionSet widest, std::size_t bytes_per_value,
                           bool streams) {
  if (widest != InstructionSet::avx512) return widest;
  const auto lanes = static_cast<int>(64 / bytes_per_value);
  // Where AVX2's vectors hold every value, wider ones only take longer to divide and to sum.
  if (!streams && std::ranges::all_of(plan.graph.values, [&](const Value& value) {
        return 2 * value.size <= lanes;
      })) {
    return InstructionSet::avx2;
  }
  sample::WidthBalance balance{lanes};
  for (const Operation& operation : plan.graph.operations) {
    if (const auto* scan = operation.as<op::Scan>()) {
      balance.add(*scan);
    } else {
      balance.add(flops_of(operation));
    }
  }
  return balance.prefers_half() ? InstructionSet::avx2 : widest;
}

sample::Steps lower_plan(const Plan& plan, Graph& graph, int lanes, bool streams) {
  const sample::Target target{.lanes = lanes, .owns_weights = true, .flattens_windows = true};
  if (!streams) return sample::lower(graph, target, &recognize);
  auto [verdict, steps] =
      sample::lower_stream(graph, plan.input_shape, plan.output_shape,
                           static_cast<int>(plan.layers.size()), target, &recognize);
  if (verdict.result.refused) {
    const char* const why = verdict.result.reason->text;
    if (verdict.layer == 0) fail("Input<{}>: {}", join(plan.input_shape, ", "), why);
    fail("{} (layer {}): {}", plan.layers[static_cast<std::size_t>(verdict.layer - 1)].name,
         verdict.layer, why);
  }
  if (const std::int64_t size = steps.values_size + steps.state_size; size > largest_size / 2) {
    fail("Stream: the network needs memory for {} values, and the limit is {}", size,
         largest_size / 2);
  }
  return std::move(steps);
}

}  // namespace kinglet::detail
