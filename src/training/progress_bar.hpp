#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "src/base/stopwatch.hpp"

namespace kinglet::detail {

// How far one call of `fit` has come.
struct FitProgress {
  std::size_t epoch = 0;  // the number of the one that is running
  std::size_t last_epoch = 0;
  double samples = 0;  // trained on so far
  double total_samples = 0;
  double loss = 0;
  std::optional<double> validation_loss = {};
};

// At most `columns` characters; the bar shrinks first.
std::string progress_line(const FitProgress& progress, double seconds, bool is_final,
                          std::size_t columns);

// On a terminal, one line of stderr that is drawn again and again. Elsewhere, a line now and then.
class ProgressBar {
 public:
  // Unless it is `asked` for or refused, it needs a terminal that no other bar is using.
  explicit ProgressBar(std::optional<bool> asked);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  [[nodiscard]] bool is_on() const { return is_on_; }

  // Draws only if enough time has passed.
  void update(const FitProgress& progress);
  // Makes room for other output.
  void erase();
  // Leaves a last line, unless nothing was drawn or asked for.
  void finish(const FitProgress& progress);

 private:
  void draw(const FitProgress& progress, bool is_final);

  Stopwatch stopwatch_;
  bool has_terminal_ = false;
  bool is_on_ = false;
  bool needs_last_line_ = false;
  bool is_showing_ = false;
  double next_draw_ = 0;
};

}  // namespace kinglet::detail
