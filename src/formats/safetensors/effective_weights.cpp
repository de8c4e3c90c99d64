#include "src/formats/safetensors/effective_weights.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string_view>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/weight_formulas.hpp"

namespace kinglet::detail {
namespace {

using ByName = std::map<std::string, const TensorEntry*>;

constexpr std::string_view parametrized = "parametrizations.";
constexpr std::size_t most_aliases = 25000;  // as many as a header has room for tensors

// A module's tensor NAME is stored as `infix` NAME `suffix`, with a suffix for each part.
struct Storage {
  std::string_view infix;
  std::vector<std::string_view> suffixes;
  const char* origin;
  bool (*fits)(const Tensors& parts);
  Derivation::Formula formula;
};

// Pruning comes first, since it can apply to the parts of the others.
std::vector<Storage> storages() {
  return {
      {"", {"_orig", "_mask"}, "pruned", fits_pruning, apply_pruning},
      {"", {"_v", "_g"}, "from weight_norm", fits_weight_norm, apply_weight_norm},
      {parametrized,
       {".original1", ".original0"},
       "from weight_norm",
       fits_weight_norm,
       apply_weight_norm},
      {"", {"_orig", "_u", "_v"}, "from spectral_norm", fits_spectral_norm, apply_spectral_norm},
      {parametrized,
       {".original", ".0._u", ".0._v"},
       "from spectral_norm",
       fits_spectral_norm,
       apply_spectral_norm},
  };
}

const TensorEntry* derive(std::string name, Derivation derivation, std::deque<TensorEntry>& kept) {
  TensorEntry& tensor = kept.emplace_back(*derivation.parts[0]);
  tensor.name = std::move(name);
  tensor.derivation = std::make_shared<const Derivation>(std::move(derivation));
  return &tensor;
}

// Replaces the parts with their tensor, if `first` names the first of a full set.
void combine(const Storage& storage, std::string_view first, ByName& tensors,
             std::deque<TensorEntry>& kept) {
  if (!first.ends_with(storage.suffixes[0])) return;
  const std::string stem(first.substr(0, first.size() - storage.suffixes[0].size()));
  const std::size_t last_part = stem.rfind('.') + 1;
  const std::string_view module = std::string_view(stem).substr(0, last_part);
  if (!module.ends_with(storage.infix)) return;
  const std::string name =
      stem.substr(0, last_part - storage.infix.size()) + stem.substr(last_part);
  Tensors parts;
  for (const std::string_view suffix : storage.suffixes) {
    const auto part = tensors.find(stem + std::string(suffix));
    if (part == tensors.end()) return;
    parts.push_back(part->second);
  }
  if (tensors.contains(name) || !storage.fits(parts)) return;
  for (const TensorEntry* part : parts) tensors.erase(part->name);
  tensors[name] = derive(name, {storage.origin, parts, storage.formula}, kept);
}

Tensors in_natural_order(const ByName& tensors) {
  std::multimap<std::string, const TensorEntry*> sorted;
  for (const auto& [name, tensor] : tensors) sorted.emplace(natural_key(name), tensor);
  Tensors list;
  for (const auto& entry : sorted) list.push_back(entry.second);
  return list;
}

Tensors combined(ByName tensors, std::deque<TensorEntry>& kept) {
  for (const Storage& storage : storages()) {
    for (const auto& entry : ByName(tensors)) combine(storage, entry.first, tensors, kept);
  }
  return in_natural_order(tensors);
}

}  // namespace

EffectiveWeights::EffectiveWeights(const SafetensorsFile& file) {
  ByName own;
  for (const TensorEntry& tensor : file.tensors) own[tensor.name] = &tensor;
  // safetensors' `save_model` keeps one name of a shared tensor, and lists the others as metadata.
  ByName all = own;
  for (const auto& [alias, name] : file.metadata) {
    if (own.contains(alias) || !own.contains(name)) continue;
    if (derived_.size() == most_aliases) {
      fail("its metadata ties more than {} tensors; save copies of them instead", most_aliases);
    }
    const auto keep = [](const Tensors& /*parts*/, PartValues& /*values*/, std::size_t /*axis*/) {};
    all[alias] = derive(alias, {"tied to " + in_quotes(name), {own.at(name)}, keep}, derived_);
  }
  without_aliases = combined(own, derived_);
  with_aliases = all.size() > own.size() ? combined(all, derived_) : without_aliases;
}

void refuse_unknown_parametrization(const TensorEntry& tensor) {
  if (tensor.name.find(parametrized) == std::string::npos) return;
  fail(
      "tensor {} belongs to a parametrization, such as orthogonal, whose formula the file does not "
      "tell; call torch.nn.utils.parametrize.remove_parametrizations before saving",
      in_quotes(tensor.name));
}

template <class T>
void read_tensor(const SafetensorsFile& file, const TensorEntry& tensor, T* out,
                 std::size_t output_axis) {
  if (!tensor.derivation) return file.read(tensor, out);
  const Derivation& derivation = *tensor.derivation;
  PartValues values;
  for (const TensorEntry* part : derivation.parts) {
    read_tensor(file, *part, values.emplace_back(part->count).data(), output_axis);
  }
  derivation.formula(derivation.parts, values, output_axis);
  for (const double value : values[0]) {
    *out = static_cast<T>(value);
    if (std::isfinite(*out++)) continue;
    fail("tensor {}, {}, comes to hold {}, which is no finite {}; check it in PyTorch",
         in_quotes(tensor.name), derivation.origin, value, tensor_type<T>);
  }
}

template void read_tensor(const SafetensorsFile&, const TensorEntry&, float*, std::size_t);
template void read_tensor(const SafetensorsFile&, const TensorEntry&, double*, std::size_t);

}  // namespace kinglet::detail
