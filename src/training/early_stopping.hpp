#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <kinglet/history.hpp>
#include <span>

#include "src/training/trainer_state.hpp"

namespace kinglet::detail {

// Keeps a Trainer's BestEpoch during one `fit`. The record outlasts the call, so that two short
// fits end as one long one would, although the first leaves the best parameters in the model.
template <class T>
class EarlyStopping {
 public:
  // `validate(stored)` gives the validation loss of a model's stored values.
  template <class Validate>
  EarlyStopping(TrainerState<T>& trainer, std::size_t patience, double min_improvement,
                const Validate& validate)
      : best_(trainer.best),
        parameters_(trainer.model->stored.data(), trainer.model->plan.trained_count()),
        patience_(patience),
        min_improvement_(min_improvement) {
    // Parameters that have been set or trained since then begin a new record.
    const bool holds_best = std::ranges::equal(parameters_, best_.parameters);
    if (best_.is_paused && !holds_best && !std::ranges::equal(parameters_, best_.latest)) {
      best_.number = best_.epochs_since = 0;
    }
    best_.parameters.resize(parameters_.size());
    best_.latest.resize(parameters_.size());
    if (best_.number != 0) {
      AlignedBuffer<T> stored = trainer.model->stored;
      std::ranges::copy(best_.parameters, stored.begin());
      resume(validate(stored.data()), holds_best);
    }
    best_.is_paused = false;
  }

  ~EarlyStopping() { pause(); }
  EarlyStopping(const EarlyStopping&) = delete;
  EarlyStopping& operator=(const EarlyStopping&) = delete;

  [[nodiscard]] bool is_out_of_patience() const { return best_.epochs_since >= patience_; }

  void record(const Epoch& epoch) {
    ++best_.epochs_since;
    if (!std::isfinite(epoch.validation_loss)) return;
    if (best_.number != 0 && epoch.validation_loss >= best_.loss - min_improvement_) return;
    best_.number = epoch.number;
    best_.loss = epoch.validation_loss;
    best_.epochs_since = 0;
    std::ranges::copy(parameters_, best_.parameters.begin());
  }

  // Once patience has run out, a later fit starts from the best parameters, with new patience.
  void restore(History& history) {
    history.best_epoch = best_.number;
    history.stopped_early = is_out_of_patience();
    if (history.stopped_early) {
      best_.epochs_since = 0;
    } else {
      pause();
    }
    if (best_.number != 0) std::ranges::copy(best_.parameters, parameters_.begin());
  }

 private:
  // A loss that differs by more than rounding means other validation data, and a new count.
  void resume(double loss, bool holds_best) {
    constexpr double rounding = 1e-4;
    if (!(std::abs(loss - best_.loss) <= rounding * std::abs(best_.loss))) {
      best_.epochs_since = 0;
      best_.loss = loss;
      if (!std::isfinite(loss)) best_.number = 0;
    } else if (best_.is_paused && holds_best) {
      std::ranges::copy(best_.latest, parameters_.begin());
    }
  }

  void pause() {
    if (!best_.is_paused) std::ranges::copy(parameters_, best_.latest.begin());
    best_.is_paused = true;
  }

  BestEpoch<T>& best_;
  std::span<T> parameters_;
  std::size_t patience_;
  double min_improvement_;
};

}  // namespace kinglet::detail
