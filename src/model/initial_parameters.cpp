#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <variant>

#include "src/base/random.hpp"
#include "src/model/layer_parameters.hpp"
#include "src/model/model_state.hpp"

namespace kinglet::detail {
namespace {

// Of the built-in layers, Dense and the convolutions alone have a `weight` that starts at random.
bool follows_scheme(const PlannedLayer& layer) {
  if (layer.tensors.empty() || std::holds_alternative<CustomSpec>(layer.description.spec)) {
    return false;
  }
  const ParameterTensor& first = layer.tensors.front();
  return first.name == "weight" && first.low < first.high;
}

// As in PyTorch, a weight is taken for [out][in][kernel...], whatever its layer.
double fan_in(Shape weight) { return static_cast<double>(weight.size()) / weight[0]; }
double fan_out(Shape weight) { return static_cast<double>(weight.size()) / weight[1]; }

// Each value depends on the seed and on its place among the parameters alone.
class Draws {
 public:
  explicit Draws(std::uint64_t seed)
      : first_(seed, RandomUse::initial_weights), second_(seed, RandomUse::initial_weights, 1) {}

  [[nodiscard]] double value(const ParameterTensor& tensor, WeightScheme scheme,
                             std::size_t place) const {
    if (scheme == WeightScheme::standard) return uniform(tensor.low, tensor.high, place);
    if (tensor.name == "bias") return 0;
    if (scheme == WeightScheme::kaiming) return std::sqrt(2 / fan_in(tensor.shape)) * normal(place);
    const double bound = std::sqrt(6 / (fan_in(tensor.shape) + fan_out(tensor.shape)));
    return uniform(-bound, bound, place);
  }

 private:
  [[nodiscard]] double uniform(double low, double high, std::size_t place) const {
    return low + (high - low) * first_.fraction(place);
  }

  // Box and Muller's transform.
  [[nodiscard]] double normal(std::size_t place) const {
    return std::sqrt(-2 * std::log(1 - first_.fraction(place))) *
           std::cos(2 * std::numbers::pi * second_.fraction(place));
  }

  RandomStream first_;
  RandomStream second_;
};

}  // namespace

template <class T>
AlignedBuffer<T> initial_parameters(const Plan& plan, std::uint64_t seed, WeightScheme scheme) {
  AlignedBuffer<T> stored(plan.stored_count());
  const Draws draws(seed);
  for (int number = 0; const PlannedLayer& layer : plan.layers) {
    ++number;
    const WeightScheme own = follows_scheme(layer) ? scheme : WeightScheme::standard;
    for (const ParameterTensor& tensor : layer.tensors) {
      const std::size_t end = tensor.offset + static_cast<std::size_t>(tensor.shape.size());
      for (std::size_t i = tensor.offset; i < end; ++i) {
        stored[i] = static_cast<T>(draws.value(tensor, own, i));
      }
    }
    for (const ParameterTensor& tensor : layer.fixed) {
      std::fill_n(&stored[tensor.offset], tensor.shape.size(), static_cast<T>(tensor.low));
    }
    if (const auto* custom = std::get_if<CustomSpec>(&layer.description.spec)) {
      const auto [begin, end] = parameter_bounds("Model", plan, number, number);
      custom->code.functions<T>().initialize(
          layer.input, {stored.data() + begin, static_cast<int>(end - begin)});
    }
  }
  return stored;
}

template AlignedBuffer<float> initial_parameters(const Plan&, std::uint64_t, WeightScheme);
template AlignedBuffer<double> initial_parameters(const Plan&, std::uint64_t, WeightScheme);

}  // namespace kinglet::detail
