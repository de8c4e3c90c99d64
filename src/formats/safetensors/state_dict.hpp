#pragma once

// How a network's values are laid out as the tensors of a PyTorch `nn.Sequential`.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "src/formats/safetensors/safetensors.hpp"
#include "src/graph/plan.hpp"

namespace kinglet::detail {

inline constexpr double default_batch_norm_epsilon = 1e-5;
inline constexpr const char* batch_counter = "num_batches_tracked";

// With this variance, a BatchNorm of the default epsilon divides by 1.
inline constexpr double unit_variance = 1 - default_batch_norm_epsilon;

// A Normalize's mean, scale and shift, in the order of PlannedLayer::fixed.
inline constexpr const char* normalize_names[] = {"running_mean", "weight", "bias"};

using TensorShapes = std::map<std::string, Dimensions>;

// A layer's bias may come from the BatchNorm behind it, and PyTorch's initial states are zeros.
inline TensorShapes required(TensorShapes shapes) {
  if (shapes.size() > 1) shapes.erase("bias");
  for (const auto& names : recurrent_tensor_names) {
    if (!shapes.contains(std::string(names[0]))) continue;
    for (const std::string_view name : std::span(names).last(2)) shapes.erase(std::string(name));
  }
  return shapes;
}

// The tensors of a file whose names differ only after their last dot.
struct TensorGroup {
  std::string prefix;
  std::map<std::string, const TensorEntry*> tensors = {};
  std::string guess = {};   // why its place in the network is in doubt, if it is
  bool is_stacked = false;  // one of the `num_layers` of a recurrent module, with its index last
};

// A layer that has values, and the tensors that they come from.
struct StoredLayer {
  const PlannedLayer* layer;
  int number;
  std::string title;    // "Dense<10> (layer 3)"
  std::string prefix;   // its place in the Sequential: "4", or "2.0" in a container
  TensorShapes shapes;  // by the last part of the name
  bool is_branch = false;
  std::optional<TensorGroup> group = {};
  std::optional<TensorGroup> folded = {};  // a BatchNorm that follows it

  template <class... Specs>
  [[nodiscard]] bool is() const {
    return (std::holds_alternative<Specs>(layer->description.spec) || ...);
  }
  [[nodiscard]] bool takes_batch_norm() const { return is<NormalizeSpec, BatchNormSpec>(); }
  [[nodiscard]] bool is_linear() const { return is<DenseSpec, ConvSpec, ConvTransposeSpec>(); }
  // Those that a file holds as they are, under their own names.
  [[nodiscard]] std::vector<ParameterTensor> plain_tensors() const;
  [[nodiscard]] std::uint64_t channels() const;
};

std::vector<StoredLayer> stored_layers(const Plan& plan);

// The layers have been paired with groups of the right shapes. Without an `epsilon`, the file is
// one of Kinglet's, and a Normalize comes back bit for bit.
template <class T>
void read_layers(const SafetensorsFile& file, const std::vector<StoredLayer>& layers,
                 std::optional<double> epsilon, T* stored);

}  // namespace kinglet::detail
