#pragma once

// Weights that a PyTorch file holds under another name, or as the parts that `torch.nn.utils`
// computes them from.

#include <deque>
#include <string>
#include <vector>

#include "src/formats/safetensors/safetensors.hpp"

namespace kinglet::detail {

// How a tensor that is not in the file comes from others. It has the shape of the first part.
struct Derivation {
  // Turns the values of the first part into the tensor's.
  using Formula = void (*)(const Tensors& parts, std::vector<std::vector<double>>& values,
                           std::size_t output_axis);

  std::string origin;  // "from weight_norm"
  Tensors parts;
  Formula formula;
};

class EffectiveWeights {
 public:
  explicit EffectiveWeights(const SafetensorsFile& file);

  // Each of these is the file's tensors, with derived ones in place of their parts.
  Tensors with_aliases;
  Tensors without_aliases;

 private:
  std::deque<TensorEntry> derived_;
};

// Throws if the tensor is a part that was left over, since no layer would then take it.
void refuse_unknown_parametrization(const TensorEntry& tensor);

// As SafetensorsFile::read, for a derived tensor too. `output_axis` is that of a layer's outputs.
template <class T>
void read_tensor(const SafetensorsFile& file, const TensorEntry& tensor, T* out,
                 std::size_t output_axis = 0);

}  // namespace kinglet::detail
