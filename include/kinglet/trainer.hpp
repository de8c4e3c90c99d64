#pragma once

#include <kinglet/count.hpp>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/execution_options.hpp>
#include <kinglet/history.hpp>
#include <kinglet/losses.hpp>
#include <kinglet/model.hpp>
#include <kinglet/optimizers.hpp>
#include <memory>
#include <string_view>
#include <type_traits>

namespace kinglet {

/// The options of `Trainer::fit`.
struct FitOptions {
  Count epochs = 1;
  Count batch_size = 32;  ///< 0 means the whole set
  bool shuffle = true;
};

/// What `Trainer::evaluate` returns.
struct Evaluation {
  double loss = 0;
  double accuracy = 0;  ///< from 0 to 1; NaN unless the loss takes labels
};

namespace detail {

template <class T>
struct TrainerState;

template <class T>
class TrainerCore {
 public:
  TrainerCore(const ModelCore<T>& model, const LossPlan& loss, const OptimizerSettings& optimizer,
              ExecutionOptions options);
  TrainerCore(TrainerCore&& other) noexcept;
  TrainerCore& operator=(TrainerCore&& other) noexcept;
  ~TrainerCore();

  double step(const Values<T>& x, Targets<T> y, const OptimizerSettings& optimizer);
  double gradient(const Values<T>& x, Targets<T> y, const OutputValues<T>& out);
  Evaluation evaluate(const Values<T>& x, Targets<T> y);
  History fit(const Values<T>& x, Targets<T> y, const OptimizerSettings& optimizer,
              const FitOptions& options);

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
/// In each call, `y` holds labels for CrossEntropy and targets for any other loss.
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
  explicit Trainer(Model<Net, T>& model, Loss loss = {}, Optimizer optimizer = {},
                   ExecutionOptions options = {})
      : optimizer_(optimizer),
        core_(detail::Access::core(model), detail::plan_loss(loss), optimizer, options) {}

  /// With the optimizer's defaults. (A template, so that a third argument of `{}` has one meaning.)
  template <class = void>
  Trainer(Model<Net, T>& model, Loss loss, ExecutionOptions options)
      : Trainer(model, loss, Optimizer{}, options) {}

  /// Makes one update, and returns the loss before it.
  T step(const Inputs& x, const Targets& y) { return static_cast<T>(core_.step(x, y, optimizer_)); }

  /// Returns the loss and writes its gradient, laid out as the parameters are, with no update.
  T gradient(const Inputs& x, const Targets& y, const detail::OutputValues<T>& out) {
    return static_cast<T>(core_.gradient(x, y, out));
  }

  /// The loss and the accuracy, with no update.
  Evaluation evaluate(const Inputs& x, const Targets& y) { return core_.evaluate(x, y); }

  /// Runs further epochs, each in shuffled batches of which the last may be partial.
  History fit(const Inputs& x, const Targets& y, const FitOptions& options = {}) {
    return core_.fit(x, y, optimizer_, options);
  }

  /// The settings of the next step.
  Optimizer& optimizer() { return optimizer_; }
  [[nodiscard]] const Optimizer& optimizer() const { return optimizer_; }

 private:
  friend struct detail::Access;
  Optimizer optimizer_;
  detail::TrainerCore<T> core_;
};

}  // namespace kinglet
