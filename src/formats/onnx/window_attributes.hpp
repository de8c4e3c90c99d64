#pragma once

// A window as ONNX writes it, with one number for each axis of a line or a plane.

#include <initializer_list>
#include <kinglet/detail/geometry.hpp>

#include "src/formats/onnx/graph.hpp"

namespace kinglet::detail::onnx_graph {

inline Integers per_axis(std::initializer_list<Extent> settings, Shape input) {
  Integers values;
  for (const Extent& setting : settings) {
    if (input.rank == 3) values.push_back(setting.height);
    values.push_back(setting.width);
  }
  return values;
}

inline Attributes window_attributes(const Pooling& pooling, Shape input) {
  const auto& [kernel, stride, dilation] = pooling.window;
  Attributes attributes{{"kernel_shape", per_axis({kernel}, input)},
                        {"strides", per_axis({stride}, input)},
                        {"pads", per_axis({pooling.before, pooling.after}, input)}};
  if (dilation != Extent{}) attributes["dilations"] = per_axis({dilation}, input);
  return attributes;
}

// The positions behind the last window. They are negative where it overhangs the padding.
inline Extent uncovered(const Pooling& pooling) {
  const auto along = [&](int Extent::* axis) {
    const auto& [input, output, window, before, after, counts_padding] = pooling;
    return before.*axis + input.plane.*axis + after.*axis -
           (output.plane.*axis - 1) * window.stride.*axis -
           (window.kernel.*axis - 1) * window.dilation.*axis - 1;
  };
  return {along(&Extent::height), along(&Extent::width)};
}

}  // namespace kinglet::detail::onnx_graph
