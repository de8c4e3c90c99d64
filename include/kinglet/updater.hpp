#pragma once

#include <kinglet/detail/data_views.hpp>
#include <kinglet/model.hpp>
#include <kinglet/optimizers.hpp>
#include <memory>
#include <string_view>

namespace kinglet {
namespace detail {

template <class T>
struct UpdaterState;

template <class T>
class UpdaterCore {
 public:
  UpdaterCore(const ModelCore<T>& model, OptimizerSettings optimizer);
  UpdaterCore(UpdaterCore&& other) noexcept;
  UpdaterCore& operator=(UpdaterCore&& other) noexcept;
  ~UpdaterCore();

  void step(const Values<T>& gradient, OptimizerSettings optimizer);
  void reset();
  void set_frozen(Count first, Count last, bool frozen);

  // Throws, in the name of `call`, if this was moved from.
  [[nodiscard]] UpdaterState<T>& state(std::string_view call) const;

 private:
  std::unique_ptr<UpdaterState<T>> state_;
};

}  // namespace detail

/// An optimizer on a Model, for gradients from anywhere. It is move-only and serves one call at a
/// time.
template <Network Net, detail::BuiltInOptimizer Optimizer = Adam, detail::Precision T = float>
class Updater {
 public:
  explicit Updater(Model<Net, T>& model, Optimizer optimizer = {})
      : optimizer_(optimizer), core_(detail::Access::core(model), &optimizer) {}

  /// Makes one update from a gradient that is laid out as the parameters are.
  void step(const detail::Values<T>& gradient) { core_.step(gradient, &optimizer_); }

  /// Leaves a layer's parameters, or those of layers `first` to `last`, out of further updates.
  /// Layers are counted from 1, after the Input.
  void freeze(Count layer) { freeze(layer, layer); }
  void freeze(Count first, Count last) { core_.set_frozen(first, last, true); }
  void unfreeze(Count layer) { unfreeze(layer, layer); }
  void unfreeze(Count first, Count last) { core_.set_frozen(first, last, false); }

  /// Starts the moments and the count of steps again. Settings and frozen layers stay.
  void reset() { core_.reset(); }

  /// The settings of the next step.
  Optimizer& optimizer() { return optimizer_; }
  [[nodiscard]] const Optimizer& optimizer() const { return optimizer_; }

 private:
  friend struct detail::Access;
  Optimizer optimizer_;
  detail::UpdaterCore<T> core_;
};

}  // namespace kinglet
