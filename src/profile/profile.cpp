#include <algorithm>
#include <cmath>
#include <kinglet/profile.hpp>
#include <limits>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/model/data_checks.hpp"
#include "src/model/make_executor.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/passes.hpp"
#include "src/profile/peak.hpp"
#include "src/profile/subjects.hpp"
#include "src/runtime/cpu/cpu_executor.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/training/trainer_state.hpp"

namespace kinglet::detail {
namespace {

constexpr std::string_view call = "profile";
constexpr double never = std::numeric_limits<double>::infinity();

void repeat_for(double seconds, const std::function<void()>& work) {
  const Stopwatch clock;
  for (int count = 0; count < 3 || clock.seconds() < seconds; ++count) work();
}

// The Trainer's own executor may be in the middle of a fit.
template <class T>
double time_step(const TrainerState<T>& trainer, const Batch<T>& batch, Step step, double seconds) {
  const auto executor = make_executor<T>(trainer.model->plan, trainer.loss, trainer.execution);
  AlignedBuffer<T> parameters = trainer.model->stored;
  OptimizerState<T> state = trainer.optimizer;
  step.rule.learning_rate = 0;  // as much work, and no way to diverge
  double least = never;
  repeat_for(seconds, [&] {
    const Stopwatch clock;
    if (executor->train(parameters.data(), state, batch, batch.count, {&step, 1}) == 0) {
      fail("{}: there is no step to time, because the loss or the gradient is not finite", call);
    }
    least = std::min(least, clock.seconds());
  });
  return least;
}

template <class T>
void add_rows(Profile& result, const TrainerState<T>& trainer, const Batch<T>& batch,
              const UpdateRule& rule, double seconds) {
  const Plan& plan = trainer.model->plan;
  LaunchTimer<T> timer(plan, trainer.loss, chosen_instruction_set(), trainer.model->stored.data(),
                       batch,
                       {.rule = rule,
                        .direct_convolution = trainer.execution.direct_convolution,
                        .keeps_set = false});
  const auto measure_peaks = [&] {
    result.peak_flops = std::max(result.peak_flops, measure_peak<T>(timer.set(), 1));
    result.peak_bytes = std::max(result.peak_bytes, measure_copy_rate(timer.set()));
  };
  const std::vector<PartGroup> passes = passes_of(timer.parts());
  std::vector<double> least(passes.size(), never);
  measure_peaks();
  repeat_for(seconds, [&] {
    const std::vector<double> times = timer.time_step();
    for (std::size_t i = 0; i < passes.size(); ++i) {
      least[i] = std::min(least[i], passes[i].sum_of(times));
    }
  });
  measure_peaks();

  for (std::size_t i = 0; i < passes.size(); ++i) {
    const PartGroup& pass = passes[i];
    if (pass.stage == StepStage::gradient_sum) continue;  // one thread has one buffer
    ProfileRow row{.layer = pass.layer,
                   .name = pass.layer > 0 ? plan.layers[std::size_t(pass.layer - 1)].name : "",
                   .pass = std::string(name_of(pass.stage)),
                   .kernels = pass.kernels,
                   .seconds = least[i],
                   .flops = pass.flops * static_cast<double>(batch.count)};
    if (row.flops == 0) {
      row.bytes =
          sizeof(T) * values_moved(plan, trainer.loss, rule, pass.stage, pass.layer, batch.count);
    }
    // A pass can be too short for the clock.
    const double at_peak = row.flops / result.peak_flops + row.bytes / result.peak_bytes;
    row.share_of_peak = row.seconds > 0 ? at_peak / row.seconds : 0;
    result.rows.push_back(std::move(row));
  }
}

}  // namespace

template <class T>
Profile profile_of(const TrainerCore<T>& core, Samples<T> samples, OptimizerSettings optimizer,
                   ProfileOptions options) {
  const FlushSubnormals standard_mode;
  const TrainerState<T>& trainer = core.state(call);
  if (!std::isfinite(options.seconds) || options.seconds < 0) {
    fail("{}: seconds is {}, but must be finite and not negative", call, options.seconds);
  }
  // Under MPI this rank is timed alone, so no other need call.
  Batch<T> batch = checked_batch(call, trainer.model->plan, trainer.loss, samples, false);
  const Tally tally = trainer.tally(batch);
  check_tally(call, tally, false);
  const Step step = trainer.plan_step(checked_optimizer<T>(call, optimizer), 0, tally);
  batch.context = step.context;

  Profile result{.device = trainer.execution.device,
                 .samples = batch.count,
                 .step_flops = step_flops(trainer.model->plan) * static_cast<double>(batch.count)};
  if (result.device != Device::cpu) {
    result.step_seconds = time_step(trainer, batch, step, options.seconds);
    return result;
  }
  result.threads = resolve_threads(trainer.execution.threads);
  const auto peak = [&] { return measure_peak<T>(chosen_instruction_set(), result.threads); };
  const double peak_before = peak();
  result.step_seconds = time_step(trainer, batch, step, options.seconds / 2);
  result.step_share_of_peak =
      result.step_flops / result.step_seconds / std::max(peak_before, peak());
  add_rows(result, trainer, batch, step.rule, options.seconds / 2);
  return result;
}

template Profile profile_of(const TrainerCore<float>&, Samples<float>, OptimizerSettings,
                            ProfileOptions);
template Profile profile_of(const TrainerCore<double>&, Samples<double>, OptimizerSettings,
                            ProfileOptions);

}  // namespace kinglet::detail
