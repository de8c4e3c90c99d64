#pragma once

#include <kinglet/count.hpp>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/execution_options.hpp>
#include <kinglet/fit_options.hpp>
#include <kinglet/history.hpp>
#include <kinglet/losses.hpp>
#include <kinglet/model.hpp>
#include <kinglet/optimizers.hpp>
#include <memory>
#include <string_view>
#include <type_traits>

namespace kinglet {

/// What `Trainer::evaluate` returns.
struct Evaluation {
  double loss = 0;
  double accuracy = 0;  ///< from 0 to 1; NaN for a regression
};

namespace detail {

class Collective;

template <class T>
struct TrainerState;

// The data of one call.
template <class T>
struct Samples {
  const Values<T>& x;
  Targets<T> y;
  const Values<T>* weights = nullptr;
};

template <class T>
class TrainerCore {
 public:
  TrainerCore(const ModelCore<T>& model, const LossPlan& loss, OptimizerSettings optimizer,
              ExecutionOptions options);
  TrainerCore(TrainerCore&& other) noexcept;
  TrainerCore& operator=(TrainerCore&& other) noexcept;
  ~TrainerCore();

  double step(Samples<T> samples, OptimizerSettings optimizer);
  double gradient(Samples<T> samples, const OutputValues<T>& out);
  Evaluation evaluate(Samples<T> samples);
  History fit(Samples<T> samples, OptimizerSettings optimizer, const FitOptions& options);
  [[nodiscard]] std::size_t epochs() const;
  void reset();
  void set_frozen(Count first, Count last, bool frozen);
  void distribute(std::shared_ptr<Collective> collective);

  // Throws, in the name of `call`, if this was moved from.
  [[nodiscard]] TrainerState<T>& state(std::string_view call) const;

 private:
  std::unique_ptr<TrainerState<T>> state_;
};

// Whether each sample's output is one logit for each class.
template <class Net>
constexpr bool ends_in_logits() {
  constexpr Shape output = decltype(detail::shapes_of(static_cast<const Net*>(nullptr)))::output;
  return output.size() == output[0];
}

}  // namespace detail

/// Trains a Model, whose parameters it shares. It is move-only and serves one call at a time.
/// In each call, `y` holds labels for CrossEntropy and targets for any other loss. With
/// `weights`, one for each sample, the loss is a weighted mean.
template <Network Net, detail::LossFunction Loss, detail::BuiltInOptimizer Optimizer = Adam,
          detail::Precision T = float>
class Trainer {
  static_assert(!detail::takes_labels<Loss> || detail::ends_in_logits<Net>(),
                "CrossEntropy needs one logit for each class; end the Chain with Flatten or Dense");
  static_assert(!detail::takes_labels<Loss> || !detail::ends_in_softmax<Net>,
                "CrossEntropy takes logits and applies Softmax itself; leave Softmax out");

  using Inputs = detail::Values<T>;
  using Targets = std::conditional_t<detail::takes_labels<Loss>, detail::Labels, detail::Values<T>>;

 public:
  explicit Trainer(Model<Net, T>& model, const Loss& loss = {}, Optimizer optimizer = {},
                   ExecutionOptions options = {})
      : optimizer_(optimizer),
        core_(detail::Access::core(model), detail::plan_loss<Net::output_size>(loss), &optimizer,
              options) {}

  /// With the optimizer's defaults. (A template, so that a third argument of `{}` has one meaning.)
  template <class = void>
  Trainer(Model<Net, T>& model, const Loss& loss, ExecutionOptions options)
      : Trainer(model, loss, Optimizer{}, options) {}

  /// Makes one update, and returns the loss before it.
  T step(const Inputs& x, const Targets& y) {
    return static_cast<T>(core_.step({x, y}, &optimizer_));
  }
  T step(const Inputs& x, const Targets& y, const Inputs& weights) {
    return static_cast<T>(core_.step({x, y, &weights}, &optimizer_));
  }

  /// Returns the loss and writes its gradient, laid out as the parameters are, with no update.
  T gradient(const Inputs& x, const Targets& y, const detail::OutputValues<T>& out) {
    return static_cast<T>(core_.gradient({x, y}, out));
  }
  T gradient(const Inputs& x, const Targets& y, const detail::OutputValues<T>& out,
             const Inputs& weights) {
    return static_cast<T>(core_.gradient({x, y, &weights}, out));
  }

  /// The loss and the accuracy, with no update.
  Evaluation evaluate(const Inputs& x, const Targets& y) { return core_.evaluate({x, y}); }
  Evaluation evaluate(const Inputs& x, const Targets& y, const Inputs& weights) {
    return core_.evaluate({x, y, &weights});
  }

  /// Runs further epochs, each in shuffled batches of which the last may be partial.
  History fit(const Inputs& x, const Targets& y, const FitOptions& options = {}) {
    return core_.fit({x, y}, &optimizer_, options);
  }

  /// Leaves a layer's parameters, or those of layers `first` to `last`, out of further updates.
  /// Layers are counted from 1, after the Input.
  void freeze(Count layer) { freeze(layer, layer); }
  void freeze(Count first, Count last) { core_.set_frozen(first, last, true); }
  void unfreeze(Count layer) { unfreeze(layer, layer); }
  void unfreeze(Count first, Count last) { core_.set_frozen(first, last, false); }

  /// The epochs that `fit` has finished, those of a loaded checkpoint included.
  [[nodiscard]] std::size_t epochs() const { return core_.epochs(); }

  /// Starts the moments, the counts of steps and epochs, and early stopping again. The weights, the
  /// optimizer's settings and frozen layers stay.
  void reset() { core_.reset(); }

  /// The settings of the next step.
  Optimizer& optimizer() { return optimizer_; }
  [[nodiscard]] const Optimizer& optimizer() const { return optimizer_; }

 private:
  friend struct detail::Access;
  Optimizer optimizer_;
  detail::TrainerCore<T> core_;
};

}  // namespace kinglet
