#include "src/training/trainer_state.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/base/fail.hpp"
#include "src/model/data_checks.hpp"
#include "src/runtime/loss_data.hpp"
#include "src/training/diagnosis.hpp"

namespace kinglet::detail {
namespace {

template <class T>
BatchContext context_of(const Tally& all, std::optional<std::uint64_t> dropout_key) {
  // Beyond these, the reciprocal or its products could be flushed, and the gradient with them.
  constexpr double limit = std::is_same_v<T, float> ? 1e25 : 1e250;
  if (all.weight > limit || (all.weight > 0 && all.weight < 1 / limit)) {
    fail(
        "the weights of a batch add up to {:g}; scale them all so that the sum is from {:g} to "
        "{:g}",
        all.weight, 1 / limit, limit);
  }
  return {.total_weight = divisor_for(all.weight),
          .dropout_key = dropout_key,
          .first_sample = all.samples_before};
}

}  // namespace

void check_tally(std::string_view call, const Tally& all, bool needs_weight) {
  if (all.samples == 0) fail("{}: x is empty on every rank", call);
  if (!std::isfinite(all.weight)) fail("{}: the sum of the weights overflows", call);
  if (needs_weight && all.ignored == all.samples) {
    fail("{}: all {} samples have the ignore_label, so the loss has no mean", call, all.samples);
  }
  if (needs_weight && all.weight == 0) {
    fail("{}: all {} samples have a weight of 0, so the loss has no mean", call, all.samples);
  }
}

template <class T>
Batch<T> TrainerState<T>::checked(std::string_view call, Samples<T> samples) const {
  return checked_batch(call, model->plan, loss, samples, !ranks.is_alone());
}

template <class T>
Tally TrainerState<T>::tally(const Batch<T>& batch) const {
  return {.samples = batch.count,
          .ignored = ignored_samples(batch),
          .weight = summed_weight(loss, batch)};
}

template <class T>
Tally TrainerState<T>::tally(const Batch<T>& batch, const CheckedOptimizer& settings) const {
  Tally mine = tally(batch);
  if (!ranks.is_alone()) settings.add_to(mine.settings);
  return mine;
}

template <class T>
Tally TrainerState<T>::with_fingerprints(Tally mine) const {
  mine.settings.add(model->stored.size(), sizeof(T), loss.index(), optimizer.steps, epochs);
  for (const ParameterRange& range : optimizer.ranges) mine.settings.add(range.end, range.frozen);
  mine.parameters.add(model->seed).add_bytes(std::as_bytes(std::span(model->stored)));
  return mine;
}

template <class T>
void TrainerState<T>::take_first_ranks_model() {
  ranks.take_first(std::span(model->stored));
  ranks.take_first(std::span(&model->seed, 1));
}

template <class T>
void TrainerState<T>::take_first_ranks_state() {
  const auto take = [&](auto&... values) { (ranks.take_first(std::span(&values, 1)), ...); };
  const auto take_list = [&](auto& list) {
    std::size_t size = list.size();
    take(size);
    list.resize(size);
    ranks.take_first(std::span(list));
  };
  take_first_ranks_model();
  take(optimizer.steps, gradient_calls, epochs, unfinished);
  take(best.number, best.loss, best.epochs_since, best.is_paused);
  take_list(optimizer.first_moment);
  take_list(optimizer.second_moment);
  take_list(optimizer.ranges);
  take_list(best.parameters);
  take_list(best.latest);
}

template <class T>
Step TrainerState<T>::plan_step(const CheckedOptimizer& settings, std::size_t ahead,
                                const Tally& all) const {
  const std::uint64_t steps = optimizer.steps + ahead;
  return {.rule = settings.rule_after(steps),
          .context = context_of<T>(all, model->dropout_key(steps))};
}

template <class T>
void TrainerState<T>::train(std::string_view call, const Batch<T>& data, std::size_t batch_size,
                            std::span<Step> steps) {
  std::size_t made = 0;
  if (ranks.is_alone()) {
    made = executor->train(model->stored.data(), optimizer, data, batch_size, steps);
  } else if (train_together(call, data, steps.front())) {
    made = 1;
  }
  if (made > 0) gradient_calls = 0;
  if (made == steps.size()) return;

  // A rank that finds the cause among its own samples speaks for all.
  Cause cause;
  const auto refuse = [&] {
    fail("{}: step {} was not made, because {}", call, optimizer.steps + 1, cause.text);
  };
  ranks.meet(call, [&] {
    cause = diagnose_step(*this, data.batch(made, batch_size), steps[made]);
    if (cause.is_a_sample) refuse();
    return Tally{};
  });
  refuse();
}

template <class T>
bool TrainerState<T>::train_together(std::string_view call, Batch<T> batch, Step& step) {
  batch.context = step.context;
  batch.context.skips_frozen = true;
  T* const sum = shared->gradient.data();
  step.loss = summed_gradient(call, batch, sum);
  if (!shared->update.finish(step, {{&sum, 1}, model->stored.data(), &optimizer})) return false;
  if (model->plan.has_batch_norm()) take_first_ranks_statistics(call, batch.count > 0);
  return true;
}

// Each rank normalises by its own samples, and all keep the running statistics of rank 0.
template <class T>
void TrainerState<T>::take_first_ranks_statistics(std::string_view call, bool has_samples) {
  ranks.meet(call, [&] {
    if (has_samples && ranks.is_first()) executor->move_statistics(model->stored.data());
    return Tally{};
  });
  ranks.take_first(model->fixed());
}

// Every rank divides by the whole batch's weight, so losses and gradients need only be added.
template <class T>
double TrainerState<T>::summed_gradient(std::string_view call, Batch<T> batch, T* out) {
  batch.context.ranges = optimizer.ranges;
  const std::size_t count = model->plan.parameter_count;
  const Tally all = ranks.meet(call, [&] {
    if (batch.count > 0) return Tally{.loss = executor->gradient(model->stored.data(), batch, out)};
    std::fill_n(out, count, 0);
    return Tally{};
  });
  if (!ranks.is_alone() && count > 0) ranks.collective->sum(out, static_cast<int>(count));
  return all.loss;
}

template <class T>
double TrainerState<T>::gradient(std::string_view call, Batch<T> batch, const Tally& all, T* out) {
  batch.context = context_of<T>(all, model->dropout_key(optimizer.steps + gradient_calls));
  const double mean = summed_gradient(call, batch, out);
  ++gradient_calls;
  return mean;
}

template <class T>
Evaluation TrainerState<T>::evaluate(std::string_view call, const T* stored, Batch<T> batch,
                                     const Tally& all) {
  batch.context = context_of<T>(all, std::nullopt);
  const Tally sum = ranks.meet(call, [&] {
    const Score score = batch.count > 0 ? executor->evaluate(stored, batch) : Score{};
    return Tally{.loss = score.loss, .correct = score.correct};
  });
  const double share =
      static_cast<double>(sum.correct) / static_cast<double>(all.samples - all.ignored);
  if (is_binary(loss)) return {sum.loss, share / model->plan.output_size};
  const bool has_labels = std::holds_alternative<CrossEntropyPlan>(loss);
  return {sum.loss, has_labels ? share : std::numeric_limits<double>::quiet_NaN()};
}

template struct TrainerState<float>;
template struct TrainerState<double>;

}  // namespace kinglet::detail
