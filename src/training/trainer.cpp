#include <kinglet/trainer.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/model/data_checks.hpp"
#include "src/model/make_executor.hpp"
#include "src/training/fit.hpp"
#include "src/training/settings.hpp"
#include "src/training/trainer_state.hpp"

namespace kinglet::detail {
namespace {

void add_loss(Fingerprint& fingerprint, const CrossEntropyPlan& loss) {
  fingerprint.add(loss.label_smoothing).add_bytes(std::as_bytes(std::span(loss.class_weights)));
  if (loss.ignore_label) fingerprint.add(*loss.ignore_label);
}

void add_loss(Fingerprint& fingerprint, const auto& traced_loss) {
  for (const Node& node : traced_loss.function.nodes) {
    fingerprint.add(node.op, node.operands[0], node.operands[1], node.operands[2], node.value);
  }
}

}  // namespace

template <class T>
TrainerCore<T>::TrainerCore(const ModelCore<T>& model, const LossPlan& loss,
                            OptimizerSettings optimizer, ExecutionOptions options) {
  constexpr std::string_view call = "Trainer";
  const FlushSubnormals standard_mode;
  const auto& shared = model.state(call);
  check_loss<T>(call, shared->plan, loss);
  checked_optimizer<T>(call, optimizer);
  const ExecutorOptions execution = checked_options(call, options);
  state_ = std::make_unique<TrainerState<T>>(
      TrainerState<T>{.model = shared,
                      .loss = loss,
                      .execution = execution,
                      .executor = make_executor<T>(shared->plan, loss, execution),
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
double TrainerCore<T>::step(Samples<T> samples, OptimizerSettings optimizer) {
  constexpr std::string_view call = "Trainer::step";
  const FlushSubnormals standard_mode;  // also for the arithmetic between kernels
  TrainerState<T>& trainer = state(call);
  Batch<T> batch;
  CheckedOptimizer settings;
  const Tally all = trainer.meet(call, [&] {
    batch = trainer.checked(call, samples);
    settings = checked_optimizer<T>(call, optimizer);
    return trainer.tally(batch, settings);
  });
  check_tally(call, all, false);
  Step only = trainer.plan_step(settings, 0, all);
  trainer.train(call, batch, batch.count, {&only, 1});
  return only.loss;
}

template <class T>
double TrainerCore<T>::gradient(Samples<T> samples, const OutputValues<T>& out) {
  constexpr Argument output{"Trainer::gradient", "the gradient"};
  const FlushSubnormals standard_mode;
  TrainerState<T>& trainer = state(output.call);
  Batch<T> batch;
  const Tally all = trainer.meet(output.call, [&] {
    batch = trainer.checked(output.call, samples);
    check_parameter_count(output, out.size, out.layout, trainer.model->plan);
    check_apart<T>(output, out, "the parameters", trainer.model->parameters());
    const auto check_apart_from = [&](std::string_view name, const Values<T>* input) {
      if (input != nullptr) check_apart<T>(output, out, name, {input->begin(), input->size});
    };
    check_apart_from("x", &samples.x);
    check_apart_from("y", samples.y.values);
    check_apart_from("the weights", samples.weights);
    return trainer.tally(batch);
  });
  check_tally(output.call, all, false);
  return trainer.gradient(output.call, batch, all, out.start);
}

template <class T>
Evaluation TrainerCore<T>::evaluate(Samples<T> samples) {
  constexpr std::string_view call = "Trainer::evaluate";
  const FlushSubnormals standard_mode;
  TrainerState<T>& trainer = state(call);
  Batch<T> batch;
  const Tally all = trainer.meet(call, [&] {
    batch = trainer.checked(call, samples);
    return trainer.tally(batch);
  });
  check_tally(call, all, true);
  return trainer.evaluate(call, trainer.model->stored.data(), batch, all);
}

template <class T>
History TrainerCore<T>::fit(Samples<T> samples, OptimizerSettings optimizer,
                            const FitOptions& options) {
  return run_fit(state(fit_call), samples, optimizer, options);
}

template <class T>
std::size_t TrainerCore<T>::epochs() const {
  return state("Trainer::epochs").epochs;
}

template <class T>
void TrainerCore<T>::reset() {
  constexpr std::string_view call = "Trainer::reset";
  TrainerState<T>& trainer = state(call);
  if (trainer.is_fitting) fail("{}: the Trainer is in the middle of a fit", call);
  restart(trainer.optimizer);
  trainer.gradient_calls = 0;
  trainer.epochs = 0;
  trainer.unfinished = {};
  trainer.best = {};
}

template <class T>
void TrainerCore<T>::set_frozen(Count first, Count last, bool frozen) {
  const std::string_view call = frozen ? "Trainer::freeze" : "Trainer::unfreeze";
  TrainerState<T>& trainer = state(call);
  freeze_layers(call, trainer.model->plan, first, last, frozen, trainer.optimizer.ranges);
}

template <class T>
void TrainerCore<T>::distribute(std::shared_ptr<Collective> collective) {
  constexpr std::string_view call = "Mpi::distribute";
  TrainerState<T>& trainer = state(call);
  if (trainer.is_fitting) fail("{}: the Trainer is in the middle of a fit", call);
  Ranks before = std::exchange(trainer.ranks, {std::move(collective)});
  try {
    trainer.ranks.meet(call, [&] {
      // One thread: the update is short beside the exchange, and ranks may share their cores.
      trainer.shared = {CpuUpdate<T>({.set = chosen_instruction_set()}),
                        AlignedBuffer<T>(trainer.model->plan.parameter_count)};
      Tally mine;
      mine.settings.add(trainer.model->stored.size(), sizeof(T), trainer.loss.index());
      std::visit([&](const auto& loss) { add_loss(mine.settings, loss); }, trainer.loss);
      return mine;
    });
  } catch (...) {
    trainer.ranks = std::move(before);
    throw;
  }
  trainer.take_first_ranks_state();
}

template class TrainerCore<float>;
template class TrainerCore<double>;

}  // namespace kinglet::detail
