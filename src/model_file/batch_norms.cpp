#include "src/model_file/batch_norms.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "src/fail.hpp"
#include "src/model_file/text.hpp"

namespace kinglet::detail {
namespace {

std::uint64_t channels_of(const TensorGroup& norm) {
  return norm.tensors.at("running_mean")->count;
}

std::string parent_of(const TensorGroup& group) {
  return group.prefix.substr(0, group.prefix.rfind('.') + 1);
}

// Whether the names are the same but for a last number that is one more.
bool is_next(const std::string& first, const std::string& second) {
  constexpr std::size_t most_digits = 9;
  const std::size_t end = first.find_last_of(decimal_digits) + 1;
  if (end == 0) return false;
  const std::size_t start = first.find_last_not_of(decimal_digits, end - 1) + 1;
  if (end - start > most_digits) return false;
  const std::string next = std::to_string(std::stoi(first.substr(start, end - start)) + 1);
  return natural_key(second) == natural_key(first.substr(0, start) + next + first.substr(end));
}

// What names tell of where a BatchNorm stands.
struct Position {
  std::optional<std::size_t> after = {};  // the last layer with parameters before it
  bool may_fold = true;                   // false if some other module stands between the two
};

class Placement {
 public:
  Placement(std::vector<StoredLayer>& layers, const Groups& norms, const ModuleOrder& order)
      : layers_(layers), norms_(norms), order_(order) {}

  void run() {
    std::map<std::optional<std::size_t>, Groups> by_layer;
    for (const TensorGroup& norm : norms_) {
      const Position position = position_of(norm);
      by_layer[position.after].push_back(norm);
      if (!position.may_fold) unfoldable_.insert(norm.prefix);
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
    const std::optional<std::size_t> listed = order_.place_in_list(norm);
    Position in_list{{}, false};
    std::optional<Position> in_sequence;
    std::vector<std::size_t> siblings;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (layers_[i].is_normalize()) continue;
      const TensorGroup& other = *layers_[i].group;
      if (const auto place = order_.place_in_list(other); place && place < listed) {
        in_list = {i, *place + 1 == listed};
      }
      if (pattern_of(other.prefix) == pattern_of(norm.prefix)) {
        if (!in_sequence) in_sequence = {{}, false};
        if (natural_key(other.prefix) < natural_key(norm.prefix)) {
          in_sequence = {i, is_next(other.prefix, norm.prefix)};
        }
      }
      if (parent_of(other) == parent_of(norm)) siblings.push_back(i);
    }
    if (order_.lists_by_name(norm)) return in_list;
    if (in_sequence) return *in_sequence;
    // As "stem.conv" and "stem.norm" do, they may share a module with no other layer.
    if (siblings.size() == 1 && lacks_normalizes(channels_of(norm))) return {siblings[0]};
    return {};
  }

  [[nodiscard]] bool lacks_normalizes(std::uint64_t channels) const {
    return std::ranges::count(norms_, channels, channels_of) >
           std::ranges::count_if(layers_, [&](const StoredLayer& layer) {
             return layer.is_normalize() && layer.channels() == channels;
           });
  }

  // They fill the Normalizes that follow the layer; with one too few of those, the first folds.
  bool place_after(std::size_t layer, Groups& norms) {
    std::vector<StoredLayer*> sites;
    for (std::size_t i = layer + 1; i < layers_.size() && layers_[i].is_normalize(); ++i) {
      sites.push_back(&layers_[i]);
    }
    if (!order_.sort(norms)) return false;
    if (sites.size() < norms.size() && layers_[layer].is_linear() &&
        !unfoldable_.contains(norms[0].prefix)) {
      sites.insert(sites.begin(), &layers_[layer]);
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
      if (layer.is_normalize() ? layer.group.has_value() : !layer.is_linear() || layer.folded) {
        continue;
      }
      const bool has_own = i + 1 < layers_.size() && layers_[i + 1].is_normalize() &&
                           layers_[i + 1].channels() == channels;
      const bool is_needy = layer.is_normalize() || (layer.shapes.contains("bias") &&
                                                     !layer.group->tensors.contains("bias"));
      if (is_needy) needy.push_back(&layer);
      if (is_needy || !has_own) possible.push_back(&layer);
    }
    if (norms.size() > possible.size()) refuse_to_fold(norms.back());
    if (norms.size() < needy.size()) {
      fail("{} layers of {} channels need a BatchNorm, such as {}, but only {} can serve",
           needy.size(), channels, needy[0]->title, names_of(norms));
    }
    if (norms.size() != needy.size() && norms.size() != possible.size()) {
      fail(
          "BatchNorm {} could follow any of {} layers; list the modules in the network's order, "
          "each BatchNorm behind its layer, in {{.layers = {{...}}}}",
          names_of(norms), possible.size());
    }
    order_.sort_or_ask(norms);
    give(norms.size() == needy.size() ? needy : possible, norms);
  }

  void give(const std::vector<StoredLayer*>& sites, const Groups& norms) const {
    for (std::size_t i = 0; i < sites.size(); ++i) {
      StoredLayer& site = *sites[i];
      (site.is_normalize() ? site.group : site.folded) = norms[i];
      if (site.is_normalize()) continue;
      if (unfoldable_.contains(norms[i].prefix)) refuse_to_fold(norms[i]);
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
  std::set<std::string> unfoldable_;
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
    if (!layer.group) fail("it has no BatchNorm for {}", layer.title);
  }
}

}  // namespace kinglet::detail
