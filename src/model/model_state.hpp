#pragma once

#include <cstdint>
#include <kinglet/model.hpp>
#include <kinglet/model_port.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/base/aligned_buffer.hpp"
#include "src/base/fail.hpp"
#include "src/base/random.hpp"
#include "src/graph/plan.hpp"
#include "src/model/executor_pool.hpp"
#include "src/model/noise_counters.hpp"

namespace kinglet::detail {

// What a Model shares with whatever trains or calls it. A Variable is a model with no input.
template <class T>
struct ModelState {
  Plan plan;
  std::uint64_t seed = 0;
  WeightScheme scheme = WeightScheme::standard;
  AlignedBuffer<T> stored;  // the parameters, then the plan's fixed values
  std::vector<std::string> classes;
  ExecutorPool<T> predictors;
  NoiseCounters noise;
  std::optional<double> sample_rate;  // these two are from its file
  Ports ports;

  std::span<T> parameters() { return {stored.data(), plan.parameter_count}; }
  std::span<T> fixed() { return std::span(stored).subspan(plan.parameter_count); }
  [[nodiscard]] bool is_variable() const { return plan.graph.input < 0; }

  // For a Trainer's step, counted from 0, or for the number that a caller gives Backprop.
  [[nodiscard]] std::uint64_t dropout_key(std::uint64_t number) const {
    return RandomStream(seed, RandomUse::dropout).bits(number);
  }
};

template <class T>
const std::shared_ptr<ModelState<T>>& ModelCore<T>::state(std::string_view call) const {
  if (!state_) fail("{}: the Model has been moved from", call);
  return state_;
}

// All stored values of a new model.
template <class T>
AlignedBuffer<T> initial_parameters(const Plan& plan, std::uint64_t seed, WeightScheme scheme);

}  // namespace kinglet::detail
