#include "src/formats/safetensors/load_report.hpp"

#include <algorithm>
#include <ostream>

#include "src/formats/safetensors/batch_norm_clues.hpp"
#include "src/formats/safetensors/effective_weights.hpp"

namespace kinglet {
namespace detail {
namespace {

bool could_take(const StoredLayer& layer, const TensorGroup& group) {
  if (!group.tensors.contains("bias")) return true;
  return layer.shapes.contains("bias") &&
         layer.shapes.at("bias") == group.tensors.at("bias")->shape;
}

bool could_swap(const StoredLayer& first, const StoredLayer& second, const ModuleOrder& order) {
  if (&first == &second || required(first.shapes) != required(second.shapes) ||
      !could_take(first, *second.group) || !could_take(second, *first.group)) {
    return false;
  }
  if (first.group->is_stacked && second.group->is_stacked &&
      parent_of(*first.group) == parent_of(*second.group)) {
    return false;
  }
  const auto first_place = order.place_in_list(*first.group);
  const auto second_place = order.place_in_list(*second.group);
  return !first_place || !second_place || first_place == second_place;
}

// Only the indices of a Sequential show that no activation stands between two modules.
bool is_next_in_sequential(const TensorGroup& layer, const TensorGroup& norm) {
  return index_of(layer) && is_next(layer.prefix, norm.prefix);
}

// Whether another BatchNorm of the file has the width of this Normalize.
bool has_rival_norm(const StoredLayer& normalize, const std::vector<StoredLayer>& layers) {
  return std::ranges::any_of(layers, [&](const StoredLayer& other) {
    return &other != &normalize && (other.takes_batch_norm() || other.folded) &&
           other.channels() == normalize.channels();
  });
}

std::string guess_for(const StoredLayer& layer, const std::vector<StoredLayer>& layers,
                      const ModuleOrder& order) {
  if (layer.takes_batch_norm()) {
    const bool is_open = has_rival_norm(layer, layers) && !order.lists_by_name(*layer.group);
    return is_open ? "other BatchNorms have its width" : "";
  }
  const auto rival = std::ranges::find_if(
      layers, [&](const StoredLayer& other) { return could_swap(layer, other, order); });
  if (rival == layers.end()) return "";
  return fmt::format("{} has the same shape", in_quotes(rival->group->prefix));
}

LoadedModule module_of(const TensorGroup& group, const StoredLayer& layer, std::string_view verb) {
  std::string text = fmt::format("{} {} {}", in_quotes(group.prefix), verb, layer.title);
  for (const auto& [name, tensor] : group.tensors) {
    if (!tensor->derivation) continue;
    text += fmt::format(", its {} {}", printable(name), tensor->derivation->origin);
  }
  if (!group.guess.empty()) text += "; GUESS: " + group.guess;
  return {group.prefix, layer.number, !group.guess.empty(), text};
}

}  // namespace

void mark_guesses(std::vector<StoredLayer>& layers, const ModuleOrder& order) {
  for (StoredLayer& layer : layers) {
    layer.group->guess = guess_for(layer, layers, order);
    if (layer.folded && !order.lists_by_name(*layer.folded) &&
        !is_next_in_sequential(*layer.group, *layer.folded)) {
      layer.folded->guess = "its name does not show that it comes before the activation";
    }
  }
}

void refuse_guesses(const std::vector<StoredLayer>& layers) {
  for (const StoredLayer& layer : layers) {
    if (!layer.group->guess.empty()) {
      fail(
          "that {} is {} would be a guess, as {}; list the modules in the network's order in "
          ".layers",
          in_quotes(layer.group->prefix), layer.title, layer.group->guess);
    }
    if (layer.folded && !layer.folded->guess.empty()) {
      fail(
          "that BatchNorm {} folds into {} would be a guess, as {}; if it does, list it behind {} "
          "in .layers, and if not, put a Normalize in its place",
          in_quotes(layer.folded->prefix), layer.title, layer.folded->guess,
          in_quotes(layer.group->prefix));
    }
  }
}

LoadReport report_of(const std::vector<StoredLayer>& layers) {
  LoadReport report;
  for (const StoredLayer& layer : layers) {
    report.modules.push_back(module_of(*layer.group, layer, "fills"));
    if (layer.folded) report.modules.push_back(module_of(*layer.folded, layer, "folds into"));
  }
  return report;
}

}  // namespace detail

std::string LoadReport::text() const {
  std::string lines;
  for (const LoadedModule& module : modules) lines += module.text + '\n';
  return lines;
}

std::ostream& operator<<(std::ostream& stream, const LoadReport& report) {
  return stream << report.text();
}

}  // namespace kinglet
