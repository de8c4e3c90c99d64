#pragma once

#include <kinglet/detail/network_description.hpp>
#include <string>
#include <utility>

#include "src/graph/plan.hpp"

namespace kinglet::detail {

// Adds to a plan on behalf of its last layer, whose shapes are already checked.
class LayerBuilder {
 public:
  explicit LayerBuilder(Plan& plan) : plan_(plan) {}

  [[nodiscard]] Shape input() const { return plan_.layers.back().input; }
  [[nodiscard]] Shape output() const { return plan_.layers.back().output; }

  [[nodiscard]] int number() const { return static_cast<int>(plan_.layers.size()); }
  [[nodiscard]] int next_parameter() const { return static_cast<int>(plan_.parameter_count); }

  void add(Operation operation) {
    operation.layer = number();
    plan_.operations.push_back(std::move(operation));
  }

  // Returns the tensor's offset.
  int add_parameters(std::string name, Shape shape, double low, double high) {
    const std::size_t offset = plan_.parameter_count;
    plan_.layers.back().tensors.push_back({std::move(name), shape, offset, low, high});
    plan_.parameter_count += static_cast<std::size_t>(shape.size());
    return static_cast<int>(offset);
  }

  // Returns the tensor's offset among the fixed values; make_plan moves those behind the
  // parameters.
  int add_fixed(std::string name, Shape shape, double value) {
    const std::size_t offset = plan_.fixed_count;
    plan_.layers.back().fixed.push_back({std::move(name), shape, offset, value, value});
    plan_.fixed_count += static_cast<std::size_t>(shape.size());
    return static_cast<int>(offset);
  }

 private:
  Plan& plan_;
};

// Each layer has a name for messages, and states its parameters and operations.
std::string name_of(const DenseSpec& spec);
void lower(const DenseSpec& spec, LayerBuilder& layer);

std::string name_of(const ConvSpec& spec);
void lower(const ConvSpec& spec, LayerBuilder& layer);

std::string name_of(const MaxPoolSpec& spec);
void lower(const MaxPoolSpec& spec, LayerBuilder& layer);

std::string name_of(const AvgPoolSpec& spec);
void lower(const AvgPoolSpec& spec, LayerBuilder& layer);

std::string name_of(const GlobalAvgPoolSpec& spec);
void lower(const GlobalAvgPoolSpec& spec, LayerBuilder& layer);

std::string name_of(const PermuteSpec& spec);
void lower(const PermuteSpec& spec, LayerBuilder& layer);

std::string name_of(const DropoutSpec& spec);
void lower(const DropoutSpec& spec, LayerBuilder& layer);

std::string name_of(const SoftmaxSpec& spec);
void lower(const SoftmaxSpec& spec, LayerBuilder& layer);

std::string name_of(const LayerNormSpec& spec);
void lower(const LayerNormSpec& spec, LayerBuilder& layer);

std::string name_of(const NormalizeSpec& spec);
void lower(const NormalizeSpec& spec, LayerBuilder& layer);

std::string name_of(const CustomSpec& spec);
void lower(const CustomSpec& spec, LayerBuilder& layer);

std::string name_of(const ReshapeSpec& spec);
inline void lower(const ReshapeSpec& /*spec*/, LayerBuilder& /*layer*/) {}

// make_plan adds the layers inside, and the join.
inline std::string name_of(const ResidualSpec& /*spec*/) { return "Residual"; }
inline void lower(const ResidualSpec& /*spec*/, LayerBuilder& layer) {
  layer.add({ForkOperation{}});
}

inline std::string name_of(const FlattenSpec& /*spec*/) { return "Flatten"; }
inline void lower(const FlattenSpec& /*spec*/, LayerBuilder& /*layer*/) {}

inline std::string name_of(const ApplySpec& /*spec*/) { return "Apply"; }
inline void lower(const ApplySpec& /*spec*/, LayerBuilder& /*layer*/) {}

}  // namespace kinglet::detail
