#pragma once

#include <cstddef>
#include <cstdint>
#include <kinglet/file_limits.hpp>
#include <kinglet/optimizers.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "src/formats/safetensors/json.hpp"
#include "src/runtime/update_rule.hpp"
#include "src/training/trainer_state.hpp"

namespace kinglet::detail {

using AnyOptimizer = std::variant<Adam, AdamW, Sgd>;

// All of a checkpoint that is not a tensor.
struct TrainerRecord {
  AnyOptimizer optimizer = {};
  std::uint64_t seed = 0;
  std::uint64_t steps = 0;
  std::uint64_t gradient_calls = 0;
  std::size_t epochs = 0;
  std::vector<ParameterRange> ranges = {};
  EpochSoFar unfinished = {};
  std::size_t best_epoch = 0;  // 0 if early stopping has none
  double best_loss = 0;
  std::size_t epochs_since_best = 0;
};

std::string_view name_of(const AnyOptimizer& optimizer);
nlohmann::ordered_json optimizer_json(AnyOptimizer optimizer);
AnyOptimizer read_optimizer(const JsonValue& json);
std::string settings_json(const AnyOptimizer& optimizer);

std::string record_json(const TrainerRecord& record);

// Its counts agree with one another; what they must agree with elsewhere is for the caller.
TrainerRecord read_record(std::string_view json, const FileLimits& limits);

}  // namespace kinglet::detail
