// A user's layer, called once for each panel with the samples that are real.

#include <algorithm>
#include <string>

#include "src/schedule/emitter.hpp"

namespace kinglet::detail {
namespace {

struct CustomPasses {
  op::Host layer;
  int width;
  Features x;
  Features y;  // or its gradient
  Features dx = {};
  bool keeps_parameter_gradient = false;

  template <class T>
  void forward(const Tile<T>& tile) const {
    for_each_panel(tile, [&](T* panel, int samples) {
      T* const outputs = cleared(panel, y);
      layer.code.functions<T>().forward({samples,
                                         layer.input,
                                         layer.output,
                                         parameters(tile),
                                         {at(panel, x.first), width},
                                         {outputs, width}});
      // Spare lanes repeat the last sample here as everywhere.
      for (int feature = 0; feature < y.size && samples < width; ++feature) {
        T* const lanes = at(outputs, feature);
        std::fill(lanes + samples, lanes + width, lanes[samples - 1]);
      }
    });
  }

  // The parameters' gradient goes to scratch, since this pass also runs when that is not wanted.
  template <class T>
  void backward(const Tile<T>& tile) const {
    const ParameterView<T> sums(tile.scratch, layer.parameter_count);
    std::ranges::fill(sums, T{0});
    for_each_panel(tile, [&](T* panel, int samples) {
      layer.code.functions<T>().backward({samples,
                                          layer.input,
                                          layer.output,
                                          parameters(tile),
                                          {at(panel, x.first), width},
                                          {at(panel, y.first), width},
                                          {cleared(panel, dx), width},
                                          sums});
    });
    for (int i = 0; keeps_parameter_gradient && i < sums.size(); ++i) {
      T& gradient = tile.gradient[layer.parameters + i];
      gradient = tile.settings.accumulate != 0 ? gradient + sums[i] : sums[i];
    }
  }

  template <class T, class Action>
  void for_each_panel(const Tile<T>& tile, const Action& action) const {
    for (int panel = 0; panel * width < tile.settings.samples; ++panel) {
      action(tile.values + std::ptrdiff_t{panel} * tile.panel_values,
             std::min(width, tile.settings.samples - panel * width));
    }
  }

  template <class T>
  T* at(T* features, int feature) const {
    return features + std::ptrdiff_t{feature} * width;
  }

  template <class T>
  T* cleared(T* panel, Features features) const {
    T* const first = at(panel, features.first);
    std::fill(first, at(first, features.size), T{0});
    return first;
  }

  template <class T>
  [[nodiscard]] ParameterView<const T> parameters(const Tile<T>& tile) const {
    return {tile.parameters + layer.parameters, layer.parameter_count};
  }
};

}  // namespace

void emit(Emitter& to, const op::Host& host) {
  const CustomPasses passes{host, to.machine().panel_width(), to.input(), to.output()};
  const auto forward = [passes](const auto& tile) { passes.forward(tile); };
  to.launch(HostCall{std::string(host.code.name), forward, forward});
}

void emit(Emitter& to, const op::HostGradient& gradient) {
  const CustomPasses passes{gradient.host, to.machine().panel_width(),
                            to.input(1),   to.input(0),
                            to.output(),   gradient.keeps_parameter_gradient};
  const auto backward = [passes](const auto& tile) { passes.backward(tile); };
  to.need_scratch(gradient.host.parameter_count);
  to.launch(HostCall{std::string(gradient.host.code.name), backward, backward});
}

}  // namespace kinglet::detail
