#pragma once

// What the names in a file, and the caller's list, tell of where a BatchNorm stands. "Normalize" is
// any layer that takes one whole, and so also a BatchNorm of the network.

#include <algorithm>
#include <kinglet/activations.hpp>
#include <optional>
#include <string>
#include <vector>

#include "src/base/text.hpp"
#include "src/expression/known_activations.hpp"
#include "src/formats/safetensors/module_order.hpp"

namespace kinglet::detail {

inline std::uint64_t channels_of(const TensorGroup& norm) {
  return norm.tensors.at("running_mean")->count;
}

// Whether the names are the same but for a last number that is one more.
inline bool is_next(const std::string& first, const std::string& second) {
  constexpr std::size_t most_digits = 9;
  const std::size_t end = first.find_last_of(decimal_digits) + 1;
  if (end == 0) return false;
  const std::size_t start = first.find_last_not_of(decimal_digits, end - 1) + 1;
  if (end - start > most_digits) return false;
  const std::string next = std::to_string(std::stoi(first.substr(start, end - start)) + 1);
  return natural_key(second) == natural_key(first.substr(0, start) + next + first.substr(end));
}

// Whether the next module after that layer is a Normalize, with not even an activation between.
inline bool has_adjacent_normalize(const std::vector<StoredLayer>& layers, std::size_t index) {
  if (index + 1 >= layers.size() || !layers[index + 1].takes_batch_norm()) return false;
  const PlannedLayer* layer = layers[index].layer;
  const PlannedLayer* next = layers[index + 1].layer;
  const auto& activation = layer->description.activation;
  return next == layer + 1 && next->depth == layer->depth && !layers[index].is_branch &&
         (!activation || computes<Identity>(*activation));
}

struct Position {
  std::optional<std::size_t> after = {};   // the last layer with parameters before it
  bool may_fold = true;                    // false if some other module may stand between the two
  std::optional<bool> is_adjacent = {};    // known where both are numbered within one module
  std::optional<std::size_t> before = {};  // a layer with parameters that comes later
};

// As "stem.conv" and "stem.norm" do, it may share a module with just one layer. That does not tell
// which comes first, so it is no clue where a Normalize before the layer could take the BatchNorm.
inline std::optional<std::size_t> only_sibling(const std::vector<StoredLayer>& layers,
                                               const TensorGroup& norm) {
  std::optional<std::size_t> sibling;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].takes_batch_norm() || !layers[i].group->prefix.starts_with(parent_of(norm)))
      continue;
    if (sibling || parent_of(*layers[i].group) != parent_of(norm)) return std::nullopt;
    sibling = i;
  }
  for (std::size_t i = sibling.value_or(0); i > 0 && layers[i - 1].takes_batch_norm(); --i) {
    if (layers[i - 1].channels() == channels_of(norm)) return std::nullopt;
  }
  return sibling;
}

// The position that the list gives it, or else the numbers in its name.
inline std::optional<Position> ordered_position(const std::vector<StoredLayer>& layers,
                                                const TensorGroup& norm, const ModuleOrder& order) {
  const std::optional<std::size_t> listed = order.place_in_list(norm);
  const bool is_named = order.lists_by_name(norm);
  std::optional<Position> position;
  if (is_named) position.emplace().may_fold = false;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].takes_batch_norm()) continue;
    const TensorGroup& other = *layers[i].group;
    if (is_named) {
      const std::optional<std::size_t> place = order.place_in_list(other);
      if (!place || place >= listed) continue;
      position->after = i;
      position->may_fold = *place + 1 == listed;
    } else if (pattern_of(other.prefix) == pattern_of(norm.prefix)) {
      if (!position) position.emplace().may_fold = false;
      if (natural_key(other.prefix) < natural_key(norm.prefix)) {
        position.emplace().after = i;
        position->may_fold = is_next(other.prefix, norm.prefix);
        if (parent_of(other) == parent_of(norm)) position->is_adjacent = position->may_fold;
      } else if (!position->before) {
        position->before = i;
      }
    }
  }
  return position;
}

}  // namespace kinglet::detail
