#pragma once

#include <cstddef>
#include <kinglet/detail/abi_check.hpp>
#include <kinglet/detail/file_name.hpp>
#include <limits>
#include <vector>

namespace kinglet {

/// One epoch of `Trainer::fit`.
struct Epoch {
  std::size_t number = 0;  ///< counted from 1, over all of the Trainer's calls
  double loss = 0;         ///< the mean over samples, each before the update of its batch
  double seconds = 0;      ///< of wall-clock time, without validation
  /// As `Trainer::evaluate` gives them at the epoch's end; NaN without validation data.
  double validation_loss = std::numeric_limits<double>::quiet_NaN();
  double validation_accuracy = std::numeric_limits<double>::quiet_NaN();
  double learning_rate = 0;  ///< of the last step, with the schedule
};

/// What one call of `Trainer::fit` did.
struct History {
  std::vector<Epoch> epochs = {};
  std::size_t best_epoch = 0;  ///< the number of the epoch whose weights were restored, or 0
  bool stopped_early = false;  ///< patience ran out
  bool interrupted = false;    ///< the stop flag ended it

  /// Writes a row for each epoch. Like `save_svg`, it replaces the file whole or not at all.
  void save_csv(const detail::FileName& path) const;

  /// Draws the training and validation losses against the epoch.
  void save_svg(const detail::FileName& path) const;
};

}  // namespace kinglet
