#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "src/base/atomic_file.hpp"
#include "src/training/fit.hpp"
#include "src/training/setting_checker.hpp"
#include "src/training/typed_data.hpp"

namespace kinglet::detail {

template <class T>
struct DataSet {
  Batch<T> own;  // this rank's samples
  Tally all;
};

// The arguments of one `fit`, checked. While this lives, the executor may keep a copy of the data.
template <class T>
class FitInputs {
 public:
  FitInputs(TrainerState<T>& trainer, Samples<T> samples, OptimizerSettings optimizer,
            const FitOptions& options)
      : trainer_(trainer) {
    const bool validates = options.validation.x.is_given() || options.validation.y.is_given() ||
                           options.validation.weights.is_given();
    training.all = trainer.meet(fit_call, [&] {
      if (trainer.is_fitting) fail("{}: on_epoch must not call fit on its own Trainer", fit_call);
      samples.weights = typed_.optional_values({fit_call, "weights"}, options.weights);
      training.own = trainer.checked(fit_call, samples);
      Tally mine = trainer.tally(training.own, checked_optimizer<T>(fit_call, optimizer));
      check_options(options, validates);
      mine.settings.add(epochs, batch_size, options.shuffle, options.drop_last, validates, patience,
                        options.min_improvement);
      return mine;
    });
    check_tally(fit_call, training.all, true);
    if (batch_size == 0 || batch_size > training.all.samples) batch_size = training.all.samples;
    if (validates) check_validation(options.validation, samples.y.labels != nullptr);
  }

  ~FitInputs() {
    trainer_.executor->keep({});
    trainer_.is_fitting = false;
  }
  FitInputs(const FitInputs&) = delete;
  FitInputs& operator=(const FitInputs&) = delete;

  void keep() {
    trainer_.is_fitting = true;
    std::vector<Batch<T>> sets;
    if (training.own.count > 0) sets.push_back(training.own);
    if (validation && validation->own.count > 0) sets.push_back(validation->own);
    trainer_.executor->keep(sets);
  }

  DataSet<T> training;
  std::optional<DataSet<T>> validation;
  std::size_t epochs = 0;
  std::size_t batch_size = 0;
  std::size_t patience = 0;

 private:
  void check_options(const FitOptions& options, bool validates) {
    epochs = checked_count(fit_call, "epochs", options.epochs);
    batch_size = checked_count(fit_call, "batch_size", options.batch_size);
    patience = checked_count(fit_call, "patience", options.patience);
    const SettingChecker<double> check(fit_call, "FitOptions");
    check.magnitude("min_improvement", options.min_improvement);
    check.magnitude("checkpoint_seconds", options.checkpoint_seconds);
    if (patience > 0 && !validates) {
      fail("{}: patience is {}, but there is no validation data to watch", fit_call, patience);
    }
    if (options.checkpoint && epochs > 0 && trainer_.ranks.is_first()) {
      check_writable(fit_call, options.checkpoint->string());
    }
  }

  void check_validation(const Validation& given, bool has_labels) {
    constexpr std::string_view call = "Trainer::fit (validation)";
    DataSet<T>& set = validation.emplace();
    set.all = trainer_.ranks.meet(call, [&] {
      const Values<T>& x = typed_.values({call, "x"}, given.x);
      const Targets<T> y = has_labels ? Targets<T>(typed_.labels({call, "y"}, given.y))
                                      : Targets<T>(typed_.values({call, "y"}, given.y));
      set.own =
          trainer_.checked(call, {x, y, typed_.optional_values({call, "weights"}, given.weights)});
      return trainer_.tally(set.own);
    });
    check_tally(call, set.all, true);
  }

  TrainerState<T>& trainer_;
  TypedData<T> typed_;
};

}  // namespace kinglet::detail
