#pragma once

#include <cstddef>

#include "src/runtime/cpu/cpu_executor.hpp"
#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

// How a batch is divided among threads. It depends on the plan, the batch and the options alone,
// and so do the bits of the result. Work is counted as in Launch::work.
class WorkCut {
 public:
  explicit WorkCut(const CpuOptions& options);

  struct Pass {
    std::size_t panels = 0;
    double work_per_panel = 0;
    std::size_t gradient_size = 0;  // 0 if no gradient is wanted
  };

  // Into how many slices to cut the batch, each with a gradient buffer of its own. 0 means that
  // threads should share each launch instead, and one buffer.
  [[nodiscard]] std::size_t slices(const Schedule& schedule, Pass pass) const;

  // Into how many tasks to cut work that needs no memory for each.
  [[nodiscard]] int tasks(double work) const;

 private:
  std::size_t threads_;
  double least_slice_work_;
  double least_task_work_;
  double meeting_work_;
};

}  // namespace kinglet::detail
