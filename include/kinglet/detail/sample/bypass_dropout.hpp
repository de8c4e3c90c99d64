#pragma once

#include <kinglet/detail/graph/graph.hpp>

namespace kinglet::detail::sample {

// Makes the readers of a Dropout read its input, which leaves it unneeded.
template <class Function>
constexpr void bypass_dropout(BasicGraph<Function>& graph) {
  auto replacements = List<ValueId>::filled(graph.values.size(), -1);
  const auto replace = [&replacements](ValueId& value) {
    if (replacements[value] >= 0) value = replacements[value];
  };
  for (Operation& operation : graph.operations) {
    for (ValueId& value : operation.inputs) replace(value);
    const auto* scale = operation.as<op::ScaleByBits>();
    if (scale != nullptr && scale->is_dropout) {
      replacements[operation.outputs[0]] = operation.inputs[0];
    }
  }
  replace(graph.output);
}

}  // namespace kinglet::detail::sample
