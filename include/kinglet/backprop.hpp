#pragma once

#include <cstdint>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/execution_options.hpp>
#include <kinglet/model.hpp>
#include <memory>
#include <optional>
#include <string_view>

namespace kinglet {

/// The options of `Backprop::forward`.
struct ForwardOptions {
  /// Turns Dropout on. Calls with the same key drop the same values.
  std::optional<std::uint64_t> dropout_key = {};
};

/// Where `Backprop::backward` writes. An output that is left out is not computed.
template <detail::Precision T = float>
struct BackwardOptions {
  detail::OutputValues<T> parameter_gradient = {};  ///< summed over the samples
  detail::OutputValues<T> input_gradient = {};      ///< laid out as x is
  bool accumulate = false;                          ///< add to both, rather than overwrite them
  std::optional<std::uint64_t> dropout_key = {};    ///< the one that `forward` got
};

namespace detail {

template <class T>
class BackpropCore {
 public:
  BackpropCore(const ModelCore<T>& model, ExecutionOptions options);
  BackpropCore(BackpropCore&& other) noexcept;
  BackpropCore& operator=(BackpropCore&& other) noexcept;
  ~BackpropCore();

  void forward(const Values<T>& x, const OutputValues<T>& y, ForwardOptions options);
  void backward(const Values<T>& x, const Values<T>& dy, const BackwardOptions<T>& options);
  void jacobian(const Values<T>& x, const OutputValues<T>& out);

 private:
  struct State;
  [[nodiscard]] State& state(std::string_view call) const;

  std::unique_ptr<State> state_;
};

}  // namespace detail

/// The two passes through a Model, for a training loop of your own. It keeps nothing between
/// calls, so they may come in any order. It is move-only and serves one call at a time.
template <Network Net, detail::Precision T = float>
class Backprop {
 public:
  explicit Backprop(const Model<Net, T>& model, ExecutionOptions options = {})
      : core_(detail::Access::core(model), options) {}

  /// Writes the outputs for `x` to `y`.
  void forward(const detail::Values<T>& x, const detail::OutputValues<T>& y,
               ForwardOptions options = {}) {
    core_.forward(x, y, options);
  }

  /// Takes `dy`, the gradient of some number with respect to the outputs for `x`, back through the
  /// network.
  void backward(const detail::Values<T>& x, const detail::Values<T>& dy,
                const BackwardOptions<T>& options) {
    core_.backward(x, dy, options);
  }

  /// Writes the derivative of each output by each input, as `[sample][output][input]`.
  void jacobian(const detail::Values<T>& x, const detail::OutputValues<T>& out) {
    core_.jacobian(x, out);
  }

 private:
  detail::BackpropCore<T> core_;
};

}  // namespace kinglet
