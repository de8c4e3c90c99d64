#include "src/training/fit.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/runtime/batch_norm_limits.hpp"
#include "src/training/checkpoint.hpp"
#include "src/training/diagnosis.hpp"
#include "src/training/early_stopping.hpp"
#include "src/training/epoch_order.hpp"
#include "src/training/fit_inputs.hpp"
#include "src/training/progress_bar.hpp"

namespace kinglet::detail {
namespace {

// An executor gets a run of steps at a time, and need not wait between them. The stop flag and the
// bar need a turn now and then, so the clock sets the length of a run, which no result depends on.
constexpr double longest_run = 1024;
constexpr double seconds_for_a_run = 0.05;

template <class T>
class Fit {
 public:
  Fit(TrainerState<T>& trainer, Samples<T> samples, OptimizerSettings optimizer,
      const FitOptions& options)
      : trainer_(trainer),
        optimizer_(optimizer),
        options_(options),
        inputs_(trainer, samples, optimizer, options),
        data_(inputs_.training),
        bar_(trainer.ranks.is_first() ? options.progress : false) {
    trainer.ranks.meet(fit_call, [&] {
      inputs_.keep();
      order_ = EpochOrder(data_.all.samples, data_.all.samples_before, data_.own.count,
                          inputs_.batch_size, options.shuffle, options.drop_last);
      refuse_lone_samples();
      return Tally{};
    });
    if (inputs_.patience > 0) {
      early_.emplace(trainer, inputs_.patience, options.min_improvement,
                     [&](const T* stored) { return validate(stored).loss; });
    }
    progress_.last_epoch = trainer.epochs + inputs_.epochs;
    progress_.total_samples = double(inputs_.epochs) * double(order_.samples());
  }

  History run() && {
    while (!is_over()) {
      history_.interrupted = !(epochs_are_steps() ? run_epochs_as_steps() : run_epoch());
      if (!history_.interrupted) call_back();
      save_checkpoint();  // with what the callback has set
    }
    if (early_ && !history_.interrupted) early_->restore(history_);
    const FlushSubnormals standard_mode;
    bar_.finish(progress_);
    return std::move(history_);
  }

 private:
  // Under MPI, a later shuffle can still leave a rank with one sample; that step is refused.
  void refuse_lone_samples() {
    const std::string why = why_one_sample_fails(trainer_.model->plan, trainer_.optimizer.ranges);
    if (why.empty() || inputs_.epochs == 0) return;
    order_.shuffle(trainer_.model->seed, trainer_.epochs);
    for (std::size_t batch = 0; batch < order_.batches(); ++batch) {
      if (order_.share(data_.own, batch, 1).count != 1) continue;
      const bool is_partial = (batch + 1) * inputs_.batch_size > data_.all.samples;
      fail("{}: batch {} of {} has one sample, so {}; {}", fit_call, batch + 1, order_.batches(),
           why,
           is_partial ? "set drop_last, or another batch_size"
           : trainer_.ranks.is_alone()
               ? "use larger batches"
               : "use larger batches, so that no rank is left with one sample of them");
    }
  }

  [[nodiscard]] bool is_over() const {
    return history_.interrupted || history_.epochs.size() >= inputs_.epochs ||
           (early_ && early_->is_out_of_patience());
  }

  // Returns false if the stop flag cut it short.
  bool run_epoch() {
    const FlushSubnormals standard_mode;
    const Stopwatch stopwatch;
    EpochSoFar so_far = begin_epoch();
    while (so_far.batches < order_.batches()) {
      if (run_steps(so_far)) continue;
      so_far.seconds += stopwatch.seconds();
      trainer_.unfinished = so_far;
      return false;
    }

    const bool is_partial = order_.samples() < data_.all.samples;
    Epoch epoch{.number = ++trainer_.epochs,
                .loss = is_partial && so_far.share > 0 ? so_far.loss / so_far.share : so_far.loss,
                .seconds = so_far.seconds + stopwatch.seconds(),
                .learning_rate = steps_.back().rule.learning_rate};
    if (inputs_.validation) {
      trainer_.meet(fit_call,
                    [] { return Tally{}; });  // unlike processors round an update differently
      const Evaluation result = validate(trainer_.model->stored.data());
      progress_.validation_loss = epoch.validation_loss = result.loss;
      epoch.validation_accuracy = result.accuracy;
      if (early_ && !std::isfinite(result.loss)) refuse_bad_validation_data();
    }
    if (early_) early_->record(epoch);
    history_.epochs.push_back(epoch);
    return true;
  }

  // With one batch, and nothing to do between epochs, a run of steps may span many.
  [[nodiscard]] bool epochs_are_steps() const {
    return inputs_.batch_size == data_.all.samples && trainer_.ranks.is_alone() &&
           !inputs_.validation && !options_.on_epoch && !options_.checkpoint;
  }

  // Returns false, with no step made, if the stop flag is set.
  bool run_epochs_as_steps() {
    const FlushSubnormals standard_mode;
    const Stopwatch stopwatch;
    if (is_asked_to_stop()) return false;
    trainer_.unfinished = {};
    const CheckedOptimizer settings = checked_optimizer<T>(fit_call, optimizer_);
    const std::size_t count = std::min(run_length_, inputs_.epochs - history_.epochs.size());
    steps_.clear();
    for (std::size_t i = 0; i < count; ++i)
      steps_.push_back(trainer_.plan_step(settings, i, data_.all));
    const std::uint64_t steps_before = trainer_.optimizer.steps;
    try {
      trainer_.train(fit_call, data_.own, data_.own.count, steps_);
    } catch (...) {
      trainer_.epochs += trainer_.optimizer.steps - steps_before;
      throw;
    }

    const double seconds = stopwatch.seconds();
    for (const Step& step : steps_) {
      history_.epochs.push_back({.number = ++trainer_.epochs,
                                 .loss = step.loss,
                                 .seconds = seconds / double(count),
                                 .learning_rate = step.rule.learning_rate});
    }
    progress_.epoch = trainer_.epochs;
    progress_.loss = steps_.back().loss;
    progress_.samples += double(count * data_.own.count);
    bar_.update(progress_);
    pace(double(count), seconds);
    return true;
  }

  [[nodiscard]] bool is_asked_to_stop() const {
    return options_.stop != nullptr && options_.stop->load();
  }

  EpochSoFar begin_epoch() {
    order_.shuffle(trainer_.model->seed, trainer_.epochs);
    const EpochSoFar fresh{data_.all.samples, inputs_.batch_size, options_.shuffle};
    const EpochSoFar begun = std::exchange(trainer_.unfinished, {});
    if (begun.samples != fresh.samples || begun.batch_size != fresh.batch_size ||
        begun.shuffle != fresh.shuffle || begun.batches >= order_.batches()) {
      return fresh;
    }
    progress_.total_samples -= double(begun.batches * begun.batch_size);
    return begun;
  }

  // Returns false, with no step made, if any rank's stop flag is set.
  bool run_steps(EpochSoFar& so_far) {
    const Stopwatch stopwatch;
    const std::size_t first = so_far.batches;
    const std::size_t count = std::min(run_length_, order_.batches() - first);
    CheckedOptimizer settings;
    const Tally all = trainer_.meet(fit_call, [&] {
      settings = checked_optimizer<T>(fit_call, optimizer_);
      Tally mine = trainer_.tally(order_.share(data_.own, first, 1), settings);
      mine.stops = is_asked_to_stop() ? 1 : 0;
      return mine;
    });
    if (all.stops > 0) return false;

    // Only a process that is alone has longer runs, and its own tallies are the whole.
    steps_.clear();
    tallies_.assign(1, all);
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) tallies_.push_back(trainer_.tally(order_.share(data_.own, first + i, 1)));
      steps_.push_back(trainer_.plan_step(settings, i, tallies_[i]));
    }
    trainer_.train(fit_call, order_.share(data_.own, first, count), inputs_.batch_size, steps_);

    const double samples_before = progress_.samples;
    for (std::size_t i = 0; i < count; ++i) {
      const double share = tallies_[i].weight / data_.all.weight;
      so_far.loss += steps_[i].loss * share;
      so_far.share += share;
      progress_.samples += double(tallies_[i].samples);
    }
    so_far.batches += count;
    progress_.epoch = trainer_.epochs + 1;
    if (so_far.share > 0) progress_.loss = so_far.loss / so_far.share;
    bar_.update(progress_);
    pace((progress_.samples - samples_before) / double(inputs_.batch_size), stopwatch.seconds());
    return true;
  }

  void pace(double steps, double seconds) {
    if (!trainer_.ranks.is_alone()) return;
    const bool is_watched = options_.stop != nullptr || bar_.is_on();
    const double fitting = is_watched ? steps * seconds_for_a_run / seconds : longest_run;
    run_length_ = static_cast<std::size_t>(std::clamp(fitting, 1.0, longest_run));
  }

  Evaluation validate(const T* stored) {
    return trainer_.evaluate(fit_call, stored, inputs_.validation->own, inputs_.validation->all);
  }

  // Early stopping would otherwise end the fit with no best epoch and no word of why.
  void refuse_bad_validation_data() {
    trainer_.ranks.meet(fit_call, [&] {
      if (const auto found = find_bad_value(trainer_, inputs_.validation->own)) {
        fail("{}: the validation loss is not finite: {}", fit_call, *found);
      }
      return Tally{};
    });
  }

  // In the caller's floating-point mode. Ranks with no callback still learn of another's exception.
  void call_back() {
    trainer_.meet(fit_call, [&] {
      if (!options_.on_epoch) return Tally{};
      bar_.erase();
      options_.on_epoch(history_.epochs.back());
      return Tally{};
    });
  }

  // All ranks hold the same state, so one writes it. The others wait, and learn of a failure.
  void save_checkpoint() {
    trainer_.ranks.meet(fit_call, [&] {
      if (!options_.checkpoint || !trainer_.ranks.is_first()) return Tally{};
      const FlushSubnormals standard_mode;
      if (is_over() || since_checkpoint_.seconds() >= options_.checkpoint_seconds) {
        write_checkpoint(fit_call, trainer_, optimizer_, options_.checkpoint->string());
        since_checkpoint_.lap();
      }
      return Tally{};
    });
  }

  TrainerState<T>& trainer_;
  OptimizerSettings optimizer_;
  const FitOptions& options_;
  FitInputs<T> inputs_;
  const DataSet<T>& data_;
  ProgressBar bar_;
  EpochOrder order_;
  std::optional<EarlyStopping<T>> early_;
  History history_;
  FitProgress progress_;
  Stopwatch since_checkpoint_;
  std::size_t run_length_ = 1;
  std::vector<Step> steps_;
  std::vector<Tally> tallies_;
};

}  // namespace

template <class T>
History run_fit(TrainerState<T>& trainer, Samples<T> samples, OptimizerSettings optimizer,
                const FitOptions& options) {
  const auto begin = [&] {
    const FlushSubnormals standard_mode;
    return Fit<T>(trainer, samples, optimizer, options);
  };
  return begin().run();
}

template History run_fit(TrainerState<float>&, Samples<float>, OptimizerSettings,
                         const FitOptions&);
template History run_fit(TrainerState<double>&, Samples<double>, OptimizerSettings,
                         const FitOptions&);

}  // namespace kinglet::detail
