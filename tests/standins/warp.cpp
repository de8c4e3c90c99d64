#include "tests/standins/warp.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <utility>

#include "tests/standins/state.hpp"

unsigned standin_lane;
unsigned standin_warp;
unsigned standin_thread;
unsigned standin_block;
unsigned standin_block_size;

namespace kinglet::standin {
namespace {

namespace context = boost::context;

// Each thread of a block keeps one stack for the life of the process.
struct LaneStack {
  std::size_t thread;

  [[nodiscard]] context::stack_context allocate() const {
    static std::array<context::stack_context, 1024> stacks;
    if (stacks[thread].sp == nullptr) {
      stacks[thread] = context::protected_fixedsize_stack(1 << 20).allocate();
    }
    // Stacks that began alike would all share a few sets of the cache.
    context::stack_context stack = stacks[thread];
    stack.sp = static_cast<char*>(stack.sp) - 768 * (thread % 256);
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

Warp* running = nullptr;

}  // namespace

Warp::Warp(const Launch& launch, void* code, std::size_t slot) {
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const auto body = [this, &launch, code](context::fiber&& scheduler) {
      scheduler_ = std::move(scheduler);
      while (!closing_) {
        call(code, launch, std::make_index_sequence<most_arguments>());
        stop(at_return, 0);
      }
      return std::move(scheduler_);
    };
    fibers_[lane] = context::fiber(std::allocator_arg, LaneStack{slot * lanes + lane}, body);
  }
}

// Lanes that are stuck in a kernel run on to its end: its frames cannot be unwound.
Warp::~Warp() {
  closing_ = true;
  running = this;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    while (fibers_[lane]) resume(lane);
  }
}

bool Warp::run(bool descending) {
  running = this;
  do {
    for (unsigned turn = 0; turn < lanes; ++turn) resume(descending ? lanes - 1 - turn : turn);
    votes = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (stops_[lane] != stops_[0] || stops_[lane] == at_partial_mask) return false;
      votes |= static_cast<unsigned>(offered_[lane] & 1) << lane;
    }
    values = offered_;
  } while (stops_[0] != at_return && stops_[0] != at_barrier);
  return true;
}

void Warp::stop(int reason, std::uint64_t value) {
  stops_[standin_lane] = reason;
  offered_[standin_lane] = value;
  scheduler_ = std::move(scheduler_).resume();
}

void Warp::resume(unsigned lane) {
  standin_lane = lane;
  standin_thread = standin_warp * lanes + lane;
  fibers_[lane] = std::move(fibers_[lane]).resume();
}

STANDIN_EXPORT void standin_barrier() { running->stop(at_barrier, 0); }

STANDIN_EXPORT unsigned standin_ballot(unsigned mask, bool vote) {
  running->stop(mask == ~0U ? at_ballot : at_partial_mask, vote ? 1 : 0);
  return running->votes;
}

STANDIN_EXPORT std::uint64_t standin_shuffle(unsigned mask, std::uint64_t bits, int lane_xor) {
  running->stop(mask == ~0U ? at_shuffle + lane_xor : at_partial_mask, bits);
  return running->values[(standin_lane ^ static_cast<unsigned>(lane_xor)) % lanes];
}

}  // namespace kinglet::standin
