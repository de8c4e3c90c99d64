#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "src/formats/safetensors/module_order.hpp"

namespace kinglet::detail {

// The layer of a recurrent module that a tensor's name, such as "bias_ih_l2_reverse", tells of, and
// its name in the first.
inline std::optional<std::pair<std::string, std::string>> stacked_layer(std::string name) {
  const std::size_t start = name.rfind("_l");
  if (start == std::string::npos) return std::nullopt;
  const std::size_t digits = name.find_first_not_of("0123456789", start + 2) - (start + 2);
  const std::string index = name.substr(start + 2, digits);
  name.replace(start + 2, digits, "0");
  const auto has_name = [&](const auto& names) { return std::ranges::count(names, name) != 0; };
  if (index.empty() || std::ranges::none_of(recurrent_tensor_names, has_name)) return std::nullopt;
  return std::pair{index, name};
}

// Makes a group of each layer of a module with `num_layers` above 1: "lstm.0", "lstm.1".
inline Groups unstacked(const Groups& groups) {
  Groups result;
  for (const TensorGroup& group : groups) {
    std::map<std::string, TensorGroup> layers;
    for (const auto& [name, tensor] : group.tensors) {
      const auto [index, own_name] = stacked_layer(name).value_or(std::pair{"0", name});
      const std::string prefix = group.prefix + (group.prefix.empty() ? "" : ".") + index;
      layers.try_emplace(index, TensorGroup{.prefix = prefix, .is_stacked = true})
          .first->second.tensors[own_name] = tensor;
    }
    if (layers.size() == 1) layers.begin()->second = group;
    for (const auto& layer : layers) result.push_back(layer.second);
  }
  return result;
}

}  // namespace kinglet::detail
