#pragma once

#include <atomic>
#include <functional>
#include <kinglet/count.hpp>
#include <kinglet/detail/any_data.hpp>
#include <kinglet/detail/file_name.hpp>
#include <kinglet/history.hpp>
#include <optional>

namespace kinglet {

/// Data that `fit` evaluates after each epoch and does not train on.
struct Validation {
  detail::AnyData x = {};
  detail::AnyData y = {};
  detail::AnyData weights = {};
};

/// The options of `Trainer::fit`. They refer to your containers and take over temporary ones.
struct FitOptions {
  Count epochs = 1;
  Count batch_size = 32;  ///< 0 means the whole set
  bool shuffle = true;
  detail::AnyData weights = {};  ///< one for each sample
  Validation validation = {};
  /// Stops after this many epochs without a lower validation loss, and restores the best weights.
  /// 0 turns that off.
  Count patience = 0;
  double min_improvement = 0;  ///< what the validation loss must fall by to count as lower
  std::function<void(const Epoch&)> on_epoch = {};  ///< called after each epoch
  /// Once this is true, `fit` returns between two steps. A signal handler may set it.
  const std::atomic<bool>* stop = nullptr;
  std::optional<bool> progress = {};  ///< a bar on stderr; unless set, only if that is a terminal
  /// A file that the Trainer is saved to after each epoch, and when `stop` ends the fit.
  std::optional<detail::FileName> checkpoint = {};
  /// The least time between two checkpoints. The last one of a fit is always written.
  double checkpoint_seconds = 0;
  bool drop_last = false;  ///< leaves out each epoch's last batch if that is not full
};

}  // namespace kinglet
