#include "tests/standins/launch.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cfenv>
#include <cstdint>
#include <optional>
#include <utility>

#include "src/base/flush_subnormals.hpp"
#include "tests/standins/profiler.hpp"
#include "tests/standins/state.hpp"

// The built-in variables of the thread that is running.
#pragma GCC visibility push(default)
extern "C" {
unsigned standin_lane;
unsigned standin_warp;
unsigned standin_thread;
unsigned standin_block;
unsigned standin_block_size;
}
#pragma GCC visibility pop

namespace kinglet::standin {
namespace {

namespace context = boost::context;

// Why a lane has stopped. A shuffle adds its distance.
enum Stop : int { at_return, at_ballot, at_partial_mask, at_shuffle };

// Each lane keeps one stack for the life of the process.
struct LaneStack {
  unsigned lane;

  [[nodiscard]] context::stack_context allocate() const {
    static std::array<context::stack_context, lanes> stacks;
    if (stacks[lane].sp == nullptr) {
      stacks[lane] = context::protected_fixedsize_stack(1 << 20).allocate();
    }
    // Stacks that began alike would all share a few sets of the cache.
    context::stack_context stack = stacks[lane];
    stack.sp = static_cast<char*>(stack.sp) - 768 * lane;
    return stack;
  }
  void deallocate(context::stack_context& /*stack*/) const {}
};

template <std::size_t>
using Pointer = void*;

// An entry that takes fewer arguments ignores the others, in Linux's calling conventions.
template <std::size_t... Index>
void call(void* code, const Launch& launch, std::index_sequence<Index...> /*indices*/) {
  reinterpret_cast<void (*)(Pointer<Index>...)>(code)(launch.arguments[Index]...);
}

class Warp {
 public:
  Warp(const Launch& launch, void* code) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const auto body = [this, &launch, code](context::fiber&& scheduler) {
        scheduler_ = std::move(scheduler);
        while (!closing_) {
          call(code, launch, std::make_index_sequence<most_arguments>());
          stop(at_return, 0);
        }
        return std::move(scheduler_);
      };
      fibers_[lane] = context::fiber(std::allocator_arg, LaneStack{lane}, body);
    }
  }
  Warp(const Warp&) = delete;
  Warp& operator=(const Warp&) = delete;

  // Lanes that are stuck in a kernel run on to its end: its frames cannot be unwound.
  ~Warp() {
    closing_ = true;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      while (fibers_[lane]) resume(lane);
    }
  }

  // False unless all lanes stop at the same things.
  bool run(bool descending) {
    do {
      for (unsigned turn = 0; turn < lanes; ++turn) resume(descending ? lanes - 1 - turn : turn);
      votes = 0;
      for (unsigned lane = 0; lane < lanes; ++lane) {
        if (stops_[lane] != stops_[0] || stops_[lane] == at_partial_mask) return false;
        votes |= static_cast<unsigned>(offered_[lane] & 1) << lane;
      }
      values = offered_;
    } while (stops_[0] != at_return);
    return true;
  }

  // Called on a lane's fiber. Returns once every lane has offered its value.
  void stop(int reason, std::uint64_t value) {
    stops_[standin_lane] = reason;
    offered_[standin_lane] = value;
    scheduler_ = std::move(scheduler_).resume();
  }

  std::array<std::uint64_t, lanes> values{};
  unsigned votes = 0;

 private:
  void resume(unsigned lane) {
    standin_lane = lane;
    standin_thread = standin_warp * lanes + lane;
    fibers_[lane] = std::move(fibers_[lane]).resume();
  }

  std::array<context::fiber, lanes> fibers_;
  context::fiber scheduler_;
  std::array<int, lanes> stops_{};
  std::array<std::uint64_t, lanes> offered_{};
  bool closing_ = false;
};

Warp* running = nullptr;

std::string run_warps(const Launch& launch, void* code) {
  using test::LaneOrder;
  const LaneOrder order = state().settings.lane_order;
  const auto descends = [&](std::size_t turn) {
    return order == LaneOrder::alternating ? turn % 2 != 0 : order == LaneOrder::descending;
  };
  // Hashed, or a sequence of even length would always give an entry the same order.
  const std::size_t phase = (++state().counters.launches * 0x9e3779b97f4a7c15U) >> 63;
  const unsigned warps_per_block = launch.block_size / lanes;
  const std::size_t warps = std::size_t{launch.blocks} * warps_per_block;

  std::optional<Profiler> profiler;
  if (state().settings.profile) profiler.emplace(launch);
  Warp warp(launch, code);
  running = &warp;
  standin_block_size = launch.block_size;
  for (std::size_t turn = 0; turn < warps; ++turn) {
    const std::size_t index = descends(phase) ? warps - 1 - turn : turn;
    standin_block = static_cast<unsigned>(index / warps_per_block);
    standin_warp = static_cast<unsigned>(index % warps_per_block);
    if (profiler) profiler->begin_warp(index);
    if (!warp.run(descends(phase + turn))) {
      return "the lanes of warp " + std::to_string(index) +
             " did not all reach a ballot or shuffle";
    }
    if (profiler) profiler->end_warp();
  }
  for (const auto& buffer : launch.buffers) {
    if (!buffer->margins_intact()) {
      return "it wrote outside a buffer of " + std::to_string(buffer->size()) + " bytes";
    }
  }
  return {};
}

}  // namespace

std::string run(const Launch& launch) {
  if (fails("launch")) return launch.entry + ": the stand-in was told to fail this launch";
  Program& program = *launch.program;
  void* code = program.code_of(launch.entry, state().settings.profile);

  // A fiber starts with the floating-point mode of the code that made it.
  std::fenv_t callers_mode;
  std::fegetenv(&callers_mode);
  std::fesetenv(FE_DFL_ENV);
  std::optional<detail::FlushSubnormals> flush;
  if (program.flushes_floats()) flush.emplace();

  const auto start = std::chrono::steady_clock::now();
  const std::string fault = run_warps(launch, code);
  program.add_run_time(std::chrono::steady_clock::now() - start);

  flush.reset();
  std::fesetenv(&callers_mode);
  return fault.empty() ? fault : launch.entry + ": " + fault;
}

STANDIN_EXPORT unsigned standin_ballot(unsigned mask, bool vote) {
  running->stop(mask == ~0U ? at_ballot : at_partial_mask, vote ? 1 : 0);
  return running->votes;
}

STANDIN_EXPORT std::uint64_t standin_shuffle(unsigned mask, std::uint64_t bits, int lane_xor) {
  running->stop(mask == ~0U ? at_shuffle + lane_xor : at_partial_mask, bits);
  return running->values[(standin_lane ^ static_cast<unsigned>(lane_xor)) % lanes];
}

}  // namespace kinglet::standin
