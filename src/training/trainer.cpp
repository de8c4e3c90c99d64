#include <kinglet/trainer.hpp>
#include <limits>

#include "src/cpu/flush_subnormals.hpp"
#include "src/fail.hpp"
#include "src/training/data_checks.hpp"
#include "src/training/diagnosis.hpp"
#include "src/training/settings.hpp"
#include "src/training/trainer_state.hpp"

namespace kinglet::detail {

template <class T>
void TrainerState<T>::train(std::string_view call, const Batch<T>& data, std::size_t batch_size,
                            std::span<Step> steps) {
  const FlushSubnormals standard_mode;  // also for the arithmetic between kernels
  const std::size_t made =
      executor->train(model->stored.data(), optimizer, data, batch_size, steps);
  if (made == steps.size()) return;
  const Batch<T> batch = data.part(made * batch_size, batch_size);
  fail("{}: step {} was not made, because {}", call, optimizer.steps + 1,
       diagnose_step(*model, *executor, batch, steps[made]));
}

template <class T>
TrainerCore<T>::TrainerCore(const ModelCore<T>& model, const LossPlan& loss,
                            const OptimizerSettings& optimizer, ExecutionOptions options) {
  constexpr std::string_view call = "Trainer";
  const auto& shared = model.state(call);
  checked_rule<T>(call, optimizer);
  state_ = std::make_unique<TrainerState<T>>(TrainerState<T>{
      .model = shared,
      .executor = make_executor<T>(shared->plan, loss, checked_options(call, options)),
      .optimizer = OptimizerState<T>(shared->plan.parameter_count)});
}

template <class T>
TrainerCore<T>::TrainerCore(TrainerCore&& other) noexcept = default;
template <class T>
TrainerCore<T>& TrainerCore<T>::operator=(TrainerCore&& other) noexcept = default;
template <class T>
TrainerCore<T>::~TrainerCore() = default;

template <class T>
TrainerState<T>& TrainerCore<T>::state(std::string_view call) const {
  if (!state_) fail("{}: the Trainer has been moved from", call);
  return *state_;
}

template <class T>
double TrainerCore<T>::step(const Values<T>& x, Targets<T> y, const OptimizerSettings& optimizer) {
  constexpr std::string_view call = "Trainer::step";
  TrainerState<T>& trainer = state(call);
  const Batch<T> batch = checked_batch(call, trainer.model->plan, x, y);
  Step only{.rule = checked_rule<T>(call, optimizer)};
  trainer.train(call, batch, batch.count, {&only, 1});
  return only.loss;
}

template <class T>
double TrainerCore<T>::gradient(const Values<T>& x, Targets<T> y, const OutputValues<T>& out) {
  constexpr Argument output{"Trainer::gradient", "the gradient"};
  TrainerState<T>& trainer = state(output.call);
  ModelState<T>& model = *trainer.model;
  const Batch<T> batch = checked_batch(output.call, model.plan, x, y);
  check_parameter_count(output, out.size, out.layout, model.plan);
  check_apart<T>(output, out, "the parameters", model.parameters());
  check_apart<T>(output, out, "x", {x.begin(), x.size});
  if (y.values != nullptr) check_apart<T>(output, out, "y", {y.values->begin(), y.values->size});
  const FlushSubnormals standard_mode;
  return trainer.executor->gradient(model.stored.data(), batch, out.start);
}

template <class T>
Evaluation TrainerCore<T>::evaluate(const Values<T>& x, Targets<T> y) {
  constexpr std::string_view call = "Trainer::evaluate";
  TrainerState<T>& trainer = state(call);
  const Batch<T> batch = checked_batch(call, trainer.model->plan, x, y);
  const FlushSubnormals standard_mode;
  const Score score = trainer.executor->evaluate(trainer.model->stored.data(), batch);
  if (y.labels == nullptr) return {score.loss, std::numeric_limits<double>::quiet_NaN()};
  return {score.loss, static_cast<double>(score.correct) / static_cast<double>(batch.count)};
}

template <class T>
History TrainerCore<T>::fit(const Values<T>& x, Targets<T> y, const OptimizerSettings& optimizer,
                            const FitOptions& options) {
  constexpr std::string_view call = "Trainer::fit";
  TrainerState<T>& trainer = state(call);
  const Batch<T> data = checked_batch(call, trainer.model->plan, x, y);
  return run_epochs(trainer, data, checked_rule<T>(call, optimizer), options);
}

template struct TrainerState<float>;
template struct TrainerState<double>;
template class TrainerCore<float>;
template class TrainerCore<double>;

}  // namespace kinglet::detail
