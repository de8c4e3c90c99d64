#pragma once

#include <kinglet/detail/network_description.hpp>
#include <string>
#include <utility>

#include "src/plan/plan.hpp"

namespace kinglet::detail {

// Adds to a plan on behalf of its last layer, whose shapes are already checked.
class LayerBuilder {
 public:
  explicit LayerBuilder(Plan& plan) : plan_(plan) {}

  [[nodiscard]] Shape input() const { return plan_.layers.back().input; }
  [[nodiscard]] Shape output() const { return plan_.layers.back().output; }

  void add(Operation operation) {
    operation.layer = static_cast<int>(plan_.layers.size());
    plan_.operations.push_back(std::move(operation));
  }

  // Returns the tensor's offset.
  int add_parameters(std::string name, Shape shape, double low, double high) {
    const std::size_t offset = plan_.parameter_count;
    plan_.layers.back().tensors.push_back({std::move(name), shape, offset, low, high});
    plan_.parameter_count += static_cast<std::size_t>(shape.size());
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

inline std::string name_of(const FlattenSpec& /*spec*/) { return "Flatten"; }
inline void lower(const FlattenSpec& /*spec*/, LayerBuilder& /*layer*/) {}

inline std::string name_of(const ApplySpec& /*spec*/) { return "Apply"; }
inline void lower(const ApplySpec& /*spec*/, LayerBuilder& /*layer*/) {}

}  // namespace kinglet::detail
