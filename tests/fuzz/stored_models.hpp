#pragma once

// What must hold of any model that a reader has accepted.

#include <vector>

#include "src/formats/safetensors/network_json.hpp"
#include "src/formats/safetensors/stored_model.hpp"
#include "src/graph/make_plan.hpp"
#include "src/prediction/inference.hpp"
#include "tests/fuzz/harness.hpp"

namespace kinglet::fuzz {

// Sanitizers make large networks slow, and the default limits have tests of their own.
inline constexpr FileLimits small_limits{.workspace_bytes = 1 << 20};

inline void check_accepted(const detail::StoredModel& model) {
  const detail::Plan plan = detail::make_plan(model.network);
  require(model.values.size() == plan.stored_count(), "a model has the values that it stores");

  const std::string json = detail::network_json(model.network);
  const detail::Plan again = detail::make_plan(detail::read_network(json, {}).description);
  require(again.output_shape == plan.output_shape && again.stored_count() == plan.stored_count(),
          "a network reads back as it was written");

  detail::Inference<double> network(plan, model.values.data(), detail::chosen_instruction_set());
  const std::vector<double> x(static_cast<std::size_t>(plan.input_size), 0.5);
  std::vector<double> y(static_cast<std::size_t>(plan.output_size));
  network.run(x.data(), y.data(), 1);
}

}  // namespace kinglet::fuzz
