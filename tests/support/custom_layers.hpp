#pragma once

// Layers as a user would write them.

#include <array>
#include <kinglet/layers/custom.hpp>

namespace kinglet::test {

// y[i] = gain[i] * x[i] * x[i + 1] + offset, on any input of at least two values.
struct NeighbourProducts {
  static constexpr const char* name = "NeighbourProducts";

  static constexpr std::optional<Shape> output_shape(Shape input) {
    if (input.size() < 2) return std::nullopt;
    return Shape{static_cast<int>(input.size()) - 1};
  }

  static constexpr auto parameters(Shape input) {
    return std::array{Parameter{"gain", *output_shape(input), 0.5, 1.0},
                      Parameter{"offset", {1}, 0.25}};
  }

  static void forward(const auto& tile) {
    for (int i = 0; i < tile.output_shape[0]; ++i) {
      for (int sample = 0; sample < tile.samples; ++sample) {
        tile.y(i, sample) = tile.parameters[i] * tile.x(i, sample) * tile.x(i + 1, sample) +
                            tile.parameters[tile.output_shape[0]];
      }
    }
  }

  template <class T>
  static void backward(const BackwardTile<T>& tile) {
    for (int i = 0; i < tile.output_shape[0]; ++i) {
      const T gain = tile.parameters[i];
      for (int sample = 0; sample < tile.samples; ++sample) {
        const T dy = tile.dy(i, sample);
        tile.dx(i, sample) += dy * gain * tile.x(i + 1, sample);
        tile.dx(i + 1, sample) += dy * gain * tile.x(i, sample);
        tile.parameter_gradient[i] += dy * tile.x(i, sample) * tile.x(i + 1, sample);
        tile.parameter_gradient[tile.output_shape[0]] += dy;
      }
    }
  }
};

// The values of a sample, last to first.
struct Reverse {
  static constexpr const char* name = "Reverse";
  static constexpr Shape output_shape(Shape input) { return input; }

  static void forward(const auto& tile) { reverse(tile, tile.x, tile.y); }
  static void backward(const auto& tile) { reverse(tile, tile.dy, tile.dx); }

  static void reverse(const auto& tile, const auto& from, const auto& to) {
    const auto size = static_cast<int>(tile.input_shape.size());
    for (int i = 0; i < size; ++i) {
      for (int sample = 0; sample < tile.samples; ++sample) {
        to(i, sample) = from(size - 1 - i, sample);
      }
    }
  }
};

}  // namespace kinglet::test
