#pragma once

// The arithmetic of `torch.nn.utils` in evaluation mode. Each formula has a test of its parts'
// shapes, and leaves its result in the first part's values.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "src/formats/safetensors/safetensors.hpp"

namespace kinglet::detail {

using PartValues = std::vector<std::vector<double>>;

// A tensor as a matrix, with one of its axes as the rows and all others as the columns.
struct Unfolded {
  Unfolded(const Dimensions& shape, std::size_t axis) : rows(shape[axis]) {
    while (++axis < shape.size()) stride *= shape[axis];
  }

  [[nodiscard]] std::size_t row(std::size_t place) const { return place / stride % rows; }
  [[nodiscard]] std::size_t column(std::size_t place) const {
    return place / stride / rows * stride + place % stride;
  }

  std::size_t rows;
  std::size_t stride = 1;
};

// Pruning: the original and a mask.

inline bool fits_pruning(const Tensors& parts) { return parts[0]->shape == parts[1]->shape; }

inline void apply_pruning(const Tensors& /*parts*/, PartValues& values,
                          std::size_t /*output_axis*/) {
  std::ranges::transform(values[0], values[1], values[0].begin(), std::multiplies{});
}

// weight_norm: a direction, and a length for the whole or for each slice along one axis.

inline std::optional<Unfolded> slices_of(const Tensors& parts) {
  const Dimensions& shape = parts[0]->shape;
  if (parts[1]->shape.empty()) return Unfolded({1}, 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Dimensions lengths(shape.size(), 1);
    lengths[axis] = shape[axis];
    if (parts[1]->shape == lengths) return Unfolded(shape, axis);
  }
  return std::nullopt;
}

inline bool fits_weight_norm(const Tensors& parts) { return slices_of(parts).has_value(); }

inline void apply_weight_norm(const Tensors& parts, PartValues& values,
                              std::size_t /*output_axis*/) {
  const Unfolded slices = *slices_of(parts);
  std::vector<double>& weight = values[0];
  std::vector<double> squares(slices.rows);
  for (std::size_t i = 0; i < weight.size(); ++i) squares[slices.row(i)] += weight[i] * weight[i];
  for (std::size_t i = 0; i < weight.size(); ++i) {
    weight[i] *= values[1][slices.row(i)] / std::sqrt(squares[slices.row(i)]);
  }
}

// spectral_norm: the original, and the unit vectors u and v of its power iteration.

inline bool fits_spectral_norm(const Tensors& parts) {
  const std::uint64_t rows = parts[1]->count;
  return std::ranges::count(parts[0]->shape, rows) > 0 && parts[0]->count == rows * parts[2]->count;
}

struct SingularValue {
  double value;      // u W v
  double agreement;  // 1 if u and v are singular vectors
};

inline SingularValue singular_value(const Unfolded& matrix, const PartValues& values) {
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  std::vector<double> left(values[1].size());
  std::vector<double> right(values[2].size());
  for (std::size_t i = 0; i < values[0].size(); ++i) {
    left[matrix.row(i)] += values[0][i] * values[2][matrix.column(i)];
    right[matrix.column(i)] += values[0][i] * values[1][matrix.row(i)];
  }
  const double value = dot(values[1], left);
  return {value, value * std::abs(value) / std::sqrt(dot(left, left) * dot(right, right))};
}

// The file does not name the axis of u. Among axes of its length it is that of the layer's outputs,
// as by default, unless u and v are clearly singular vectors for another.
inline void apply_spectral_norm(const Tensors& parts, PartValues& values, std::size_t output_axis) {
  const Dimensions& shape = parts[0]->shape;
  std::optional<SingularValue> best;
  for (std::size_t turn = 0; turn < shape.size(); ++turn) {
    const std::size_t axis = (output_axis + turn) % shape.size();
    if (shape[axis] != parts[1]->count) continue;
    const SingularValue next = singular_value({shape, axis}, values);
    if (!best || next.agreement > std::max(0.99, best->agreement)) best = next;
  }
  for (double& weight : values[0]) weight /= best->value;
}

}  // namespace kinglet::detail
