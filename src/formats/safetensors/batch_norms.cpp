#include "src/formats/safetensors/batch_norms.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/batch_norm_clues.hpp"

namespace kinglet::detail {
namespace {

constexpr const char* ask_for_order =
    "list the modules in the network's order, each BatchNorm behind its layer, in "
    "{.layers = {...}}";

class Placement {
 public:
  Placement(std::vector<StoredLayer>& layers, const Groups& norms, const ModuleOrder& order)
      : layers_(layers), norms_(norms), order_(order) {}

  void run() {
    std::map<std::optional<std::size_t>, Groups> by_layer;
    for (const TensorGroup& norm : norms_) {
      const Position position = position_of(norm);
      by_layer[position.after].push_back(norm);
      positions_[norm.prefix] = position;
    }
    std::map<std::uint64_t, Groups> by_channels;
    for (auto& [layer, norms] : by_layer) {
      if (layer && place_after(*layer, norms)) continue;
      for (const TensorGroup& norm : norms) by_channels[channels_of(norm)].push_back(norm);
    }
    for (auto& [channels, norms] : by_channels) place_by_shape(channels, norms);
  }

 private:
  [[nodiscard]] Position position_of(const TensorGroup& norm) const {
    if (const auto position = ordered_position(layers_, norm, order_)) return *position;
    return lacks_normalizes(channels_of(norm)) ? Position{only_sibling(layers_, norm)} : Position{};
  }

  // Whether some BatchNorm of that width could stand anywhere.
  [[nodiscard]] bool has_loose_norm(std::uint64_t channels) const {
    return std::ranges::any_of(norms_, [&](const TensorGroup& norm) {
      const Position& position = positions_.at(norm.prefix);
      return channels_of(norm) == channels && !position.after && position.may_fold;
    });
  }

  [[nodiscard]] bool lacks_normalizes(std::uint64_t channels) const {
    return std::ranges::count(norms_, channels, channels_of) >
           std::ranges::count_if(layers_, [&](const StoredLayer& layer) {
             return layer.takes_batch_norm() && layer.channels() == channels;
           });
  }

  // They fill the Normalizes that follow the layer. The first folds if those are one too few, or if
  // it is known to be adjacent to the layer and no Normalize is.
  bool place_after(std::size_t layer, Groups& norms) {
    std::vector<StoredLayer*> sites;
    for (std::size_t i = layer + 1; i < layers_.size() && layers_[i].takes_batch_norm(); ++i) {
      sites.push_back(&layers_[i]);
    }
    if (!order_.sort(norms)) return false;
    const Position& first = positions_.at(norms[0].prefix);
    const bool can_fold = layers_[layer].is_linear() && first.may_fold;
    const bool has_gap = !has_adjacent_normalize(layers_, layer);
    if (can_fold && (sites.size() < norms.size() || (has_gap && first.is_adjacent == true))) {
      sites.insert(sites.begin(), &layers_[layer]);
      sites.resize(std::min(sites.size(), norms.size()));
    } else if (can_fold && has_gap && has_loose_norm(channels_of(norms[0]))) {
      return false;  // it could as well fold, and leave the Normalize to the other
    }
    if (!std::ranges::equal(sites, norms, {}, &StoredLayer::channels, channels_of)) return false;
    give(sites, norms);
    return true;
  }

  // The sites are those that need a BatchNorm if there are enough, and else all that can take one.
  void place_by_shape(std::uint64_t channels, Groups& norms) {
    std::vector<StoredLayer*> needy;
    std::vector<StoredLayer*> possible;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      StoredLayer& layer = layers_[i];
      if (layer.channels() != channels) continue;
      if (layer.takes_batch_norm() ? layer.group.has_value() : !layer.is_linear() || layer.folded) {
        continue;
      }
      const bool is_needy = layer.takes_batch_norm() || (layer.shapes.contains("bias") &&
                                                         !layer.group->tensors.contains("bias"));
      if (is_needy) needy.push_back(&layer);
      if (is_needy || !has_adjacent_normalize(layers_, i)) possible.push_back(&layer);
    }
    if (norms.size() > possible.size()) refuse_to_fold(norms.back());
    if (norms.size() < needy.size()) {
      fail(
          "{} layers of {} channels need a BatchNorm, such as {}, but only {} can serve; drop a "
          "Normalize, or give NoBias to a layer that has no bias",
          needy.size(), channels, needy[0]->title, names_of(norms));
    }
    if (norms.size() != needy.size() && norms.size() != possible.size()) {
      fail("BatchNorm {} could follow any of {} layers; {}", names_of(norms), possible.size(),
           ask_for_order);
    }
    order_.sort_or_ask(norms);
    give(norms.size() == needy.size() ? needy : possible, norms);
  }

  // Whether the site agrees with all that is known of the BatchNorm.
  [[nodiscard]] bool fits(const StoredLayer& site, const TensorGroup& norm) const {
    const Position& position = positions_.at(norm.prefix);
    const auto index = static_cast<std::size_t>(&site - layers_.data());
    if (position.before && index >= *position.before) return false;
    if (!position.after) {
      // Outside the module of a layer in a container, it may stand behind the sum.
      return site.takes_batch_norm() || site.layer->depth == 0 ||
             parent_of(*site.group) == parent_of(norm) ||
             !site.group->prefix.starts_with(parent_of(norm));
    }
    const std::size_t after = *position.after;
    if (!site.takes_batch_norm()) return index == after;
    if (index < after) return false;
    const bool is_adjacent =
        index == after + 1 && has_adjacent_normalize(layers_, after) && !layers_[after].folded;
    return position.is_adjacent.value_or(is_adjacent) == is_adjacent;
  }

  void give(const std::vector<StoredLayer*>& sites, const Groups& norms) const {
    for (std::size_t i = 0; i < sites.size(); ++i) {
      StoredLayer& site = *sites[i];
      if (!site.takes_batch_norm() && !positions_.at(norms[i].prefix).may_fold)
        refuse_to_fold(norms[i]);
      if (!fits(site, norms[i])) {
        fail(
            "BatchNorm {} is left for {}, but its name suggests another place; if the network is "
            "right, {}",
            in_quotes(norms[i].prefix), site.title, ask_for_order);
      }
      (site.takes_batch_norm() ? site.group : site.folded) = norms[i];
      if (site.takes_batch_norm()) continue;
      if (!site.shapes.contains("bias")) {
        fail("BatchNorm {} cannot fold into {} without a bias; drop NoBias, or add a Normalize",
             in_quotes(norms[i].prefix), site.title);
      }
    }
  }

  [[noreturn]] static void refuse_to_fold(const TensorGroup& norm) {
    fail(
        "BatchNorm {} does not directly follow a Dense or Conv of {} channels, so it cannot fold; "
        "put a Normalize in its place, or if it does, list it behind that layer in .layers",
        in_quotes(norm.prefix), channels_of(norm));
  }

  std::vector<StoredLayer>& layers_;
  const Groups& norms_;
  const ModuleOrder& order_;
  std::map<std::string, Position> positions_;
};

}  // namespace

bool is_batch_norm(const TensorGroup& group) {
  const auto& tensors = group.tensors;
  if (!tensors.contains("running_mean") || !tensors.contains("running_var")) return false;
  return tensors.size() == 2 + tensors.count("weight") + tensors.count("bias") &&
         std::ranges::all_of(tensors, [&](const auto& entry) {
           return entry.second->shape == Dimensions{channels_of(group)};
         });
}

void place_batch_norms(std::vector<StoredLayer>& layers, const Groups& norms,
                       const ModuleOrder& order) {
  if (norms.size() > layers.size()) {
    fail("it has {} BatchNorms, more than the network has layers to take them; add Normalizes",
         norms.size());
  }
  Placement(layers, norms, order).run();
  for (const StoredLayer& layer : layers) {
    if (!layer.group)
      fail("it has no BatchNorm for {}; drop that layer, or move it to where a BatchNorm stands",
           layer.title);
  }
}

}  // namespace kinglet::detail
