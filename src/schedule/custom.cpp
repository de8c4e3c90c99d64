// A user's layer, called once for each panel with the samples that are real.

#include <algorithm>
#include <string>

#include "src/schedule/scheduler.hpp"

namespace kinglet::detail {
namespace {

class CustomPasses {
 public:
  CustomPasses(const CustomOperation& layer, int width, Value input, Value output,
               int input_gradient)
      : layer_(layer), width_(width), x_(input), y_(output), dx_(input_gradient) {}

  template <class T>
  void forward(const Tile<T>& tile) const {
    for_each_panel(tile, [&](T* panel, int samples) {
      T* const y = at(panel, y_.first);
      std::fill(y, at(y, y_.size), T{0});
      layer_.spec.functions<T>().forward({samples,
                                          layer_.input,
                                          layer_.output,
                                          parameters(tile),
                                          {at(panel, x_.first), width_},
                                          {y, width_}});
      // Spare lanes repeat the last sample here as everywhere.
      for (int feature = 0; feature < y_.size && samples < width_; ++feature) {
        T* const lanes = at(y, feature);
        std::fill(lanes + samples, lanes + width_, lanes[samples - 1]);
      }
    });
  }

  // The parameters' gradient goes to scratch, since this pass also runs when that is not wanted.
  template <class T>
  void backward(const Tile<T>& tile) const {
    const ParameterView<T> sums(tile.scratch, layer_.parameter_count);
    std::ranges::fill(sums, T{0});
    for_each_panel(tile, [&](T* panel, int samples) {
      T* const dx = at(panel, dx_);
      std::fill(dx, at(dx, x_.size), T{0});
      layer_.spec.functions<T>().backward({samples,
                                           layer_.input,
                                           layer_.output,
                                           parameters(tile),
                                           {at(panel, x_.first), width_},
                                           {at(panel, y_.first), width_},
                                           {dx, width_},
                                           sums});
    });
  }

  template <class T>
  void keep_parameter_gradient(const Tile<T>& tile) const {
    T* const gradient = tile.gradient + layer_.parameters;
    for (int i = 0; i < layer_.parameter_count; ++i) {
      gradient[i] = tile.settings.accumulate != 0 ? gradient[i] + tile.scratch[i] : tile.scratch[i];
    }
  }

 private:
  template <class T, class Action>
  void for_each_panel(const Tile<T>& tile, const Action& action) const {
    for (int panel = 0; panel * width_ < tile.settings.samples; ++panel) {
      action(tile.values + std::ptrdiff_t{panel} * tile.panel_values,
             std::min(width_, tile.settings.samples - panel * width_));
    }
  }

  template <class T>
  T* at(T* features, int feature) const {
    return features + std::ptrdiff_t{feature} * width_;
  }

  template <class T>
  [[nodiscard]] ParameterView<const T> parameters(const Tile<T>& tile) const {
    return {tile.parameters + layer_.parameters, layer_.parameter_count};
  }

  CustomOperation layer_;
  int width_;
  Value x_;
  Value y_;
  int dx_;
};

}  // namespace

void lower(Scheduler& scheduler, const CustomOperation& operation) {
  const Value input = scheduler.current();
  const Value output = scheduler.advance(static_cast<int>(operation.output.size()));
  // Apart from the input, so that the user's code may read and write in any order.
  const int input_gradient = scheduler.training() ? scheduler.take_features(input.size) : 0;
  const CustomPasses passes(operation, scheduler.machine().panel_width(), input, output,
                            input_gradient);
  const auto launch = [&scheduler, name = std::string(operation.spec.name)](const auto& pass) {
    scheduler.launch(HostCall{name, pass, pass});
  };
  launch([passes](const auto& tile) { passes.forward(tile); });

  // One call finds both gradients, so with parameters it is needed even where the input's is not.
  const bool has_parameters = operation.parameter_count > 0;
  if (has_parameters) scheduler.note_parameters();
  if (scheduler.training()) scheduler.need_scratch(operation.parameter_count);
  scheduler.on_backward([=, &scheduler] {
    launch([passes](const auto& tile) { passes.backward(tile); });
    if (has_parameters) {
      scheduler.for_parameters(
          [&] { launch([passes](const auto& tile) { passes.keep_parameter_gradient(tile); }); });
    }
    scheduler.launch(kernels::Copy{input.gated_output(), input_gradient, input.size},
                     elementwise_grid(input.size), input.gate);
  });
}

}  // namespace kinglet::detail
