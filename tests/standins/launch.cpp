#include "tests/standins/launch.hpp"

#include <cfenv>
#include <deque>
#include <optional>

#include "src/base/flush_subnormals.hpp"
#include "tests/standins/profiler.hpp"
#include "tests/standins/state.hpp"
#include "tests/standins/warp.hpp"

namespace kinglet::standin {
namespace {

class Grid {
 public:
  Grid(const Launch& launch, void* code) : launch_(launch), code_(code) {
    if (state().settings.is_instrumented()) profiler_.emplace(launch);
  }

  std::string run() {
    standin_block_size = launch_.block_size;
    for (unsigned turn = 0; turn < launch_.blocks; ++turn) {
      standin_block = descends(phase_) ? launch_.blocks - 1 - turn : turn;
      if (std::string fault = run_block(); !fault.empty()) return fault;
    }
    for (const auto& buffer : launch_.buffers) {
      if (!buffer->margins_intact()) {
        return "it wrote outside a buffer of " + std::to_string(buffer->size()) + " bytes";
      }
    }
    return profiler_ ? profiler_->race() : std::string();
  }

 private:
  [[nodiscard]] static bool descends(std::size_t turn) {
    using test::LaneOrder;
    const LaneOrder order = state().settings.lane_order;
    return order == LaneOrder::alternating ? turn % 2 != 0 : order == LaneOrder::descending;
  }

  // Each warp runs as far as it may before the next one starts, which is the worst that a GPU does.
  std::string run_block() {
    const unsigned count = launch_.block_size / lanes;
    for (int barrier = 0;; ++barrier) {
      const bool is_skipped = barrier == state().settings.skipped_barrier;
      unsigned waiting = 0;
      for (unsigned turn = 0; turn < count; ++turn) {
        standin_warp = descends(phase_) ? count - 1 - turn : turn;
        const unsigned index = standin_block * count + standin_warp;
        if (waiting == warps_.size()) warps_.emplace_back(launch_, code_, waiting);
        Warp& warp = warps_[barrier == 0 ? waiting : turn];  // one that has ended serves again
        if (profiler_) profiler_->begin_warp(index, barrier);
        const bool descending = descends(phase_ + index + static_cast<unsigned>(barrier));
        if (!warp.run(descending) || (is_skipped && warp.waits() && !warp.run(descending))) {
          return "the lanes of warp " + std::to_string(index) +
                 " did not all reach a ballot, shuffle or barrier";
        }
        if (profiler_) profiler_->end_warp();
        if (warp.waits()) ++waiting;
      }
      if (waiting == 0) return {};
      if (waiting < count) {
        return "the warps of block " + std::to_string(standin_block) +
               " did not all reach a barrier";
      }
      ++state().counters.barriers;
    }
  }

  const Launch& launch_;
  void* code_;
  // Hashed, or a sequence of even length would always give an entry the same order.
  std::size_t phase_ = (++state().counters.launches * 0x9e3779b97f4a7c15U) >> 63;
  std::optional<Profiler> profiler_;  // outlives the warps, which may run on as they go
  std::deque<Warp> warps_;
};

}  // namespace

std::string run(const Launch& launch) {
  if (fails("launch")) return launch.entry + ": the stand-in was told to fail this launch";
  Program& program = *launch.program;
  void* code = program.code_of(launch.entry, state().settings.is_instrumented());

  // A fiber starts with the floating-point mode of the code that made it.
  std::fenv_t callers_mode;
  std::fegetenv(&callers_mode);
  std::fesetenv(FE_DFL_ENV);
  std::optional<detail::FlushSubnormals> flush;
  if (program.flushes_floats()) flush.emplace();

  const auto start = std::chrono::steady_clock::now();
  const std::string fault = Grid(launch, code).run();
  program.add_run_time(std::chrono::steady_clock::now() - start);

  flush.reset();
  std::fesetenv(&callers_mode);
  return fault.empty() ? fault : launch.entry + ": " + fault;
}

}  // namespace kinglet::standin
