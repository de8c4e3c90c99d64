#include "tests/standins/profiler.hpp"

#include <algorithm>
#include <utility>

#include "tests/standins/state.hpp"
#include "tests/standins/warp.hpp"

namespace kinglet::standin {
namespace {

constexpr std::size_t traced_warps = 64;
constexpr std::size_t most_runs = 4;

Profiler* listening = nullptr;

}  // namespace

Profiler::Profiler(const Launch& launch) : launch_(launch) {
  profile_.entry = launch.entry;
  profile_.warps = std::size_t{launch.blocks} * (launch.block_size / lanes);
  stored_.resize(profile_.warps);
  if (state().settings.find_races) races_.emplace(launch);
  listening = this;
}

Profiler::~Profiler() {
  listening = nullptr;
  profile_.working_warps = static_cast<std::size_t>(std::ranges::count(stored_, true));
  if (state().settings.profile) state().profile.push_back(profile_);
}

void Profiler::begin_warp(std::size_t index, int barriers_passed) {
  // An odd stride does not keep to one warp of each block.
  tracing_ = state().settings.profile &&
             index % (((profile_.warps + traced_warps - 1) / traced_warps) | 1) == 0;
  warp_ = index;
  if (races_) races_->begin_warp(index, barriers_passed);
}

void Profiler::access(const void* instruction, const void* address, std::size_t bytes,
                      bool is_store) {
  if (!tracing_ && !races_ && (stored_[warp_] || !is_store)) return;
  const auto holds = [&](const auto& buffer) { return buffer->holds(address, bytes); };
  const auto buffer = std::ranges::find_if(launch_.buffers, holds);
  if (buffer == launch_.buffers.end()) return;
  if (races_)
    races_->access(std::size_t(buffer - launch_.buffers.begin()), address, bytes, is_store);
  if (is_store) stored_[warp_] = true;
  if (!tracing_) return;
  Instruction& record = instructions_[instruction];
  record.bytes = bytes;
  record.addresses[standin_lane].push_back(reinterpret_cast<std::uintptr_t>(address));
}

void Profiler::end_warp() {
  for (const auto& [instruction, record] : instructions_) {
    std::size_t executions = 0;
    for (const auto& addresses : record.addresses)
      executions = std::max(executions, addresses.size());
    profile_.accesses += executions;
    for (std::size_t nth = 0; nth < executions; ++nth) {
      std::array<std::uintptr_t, lanes> touched{};
      for (unsigned lane = 0; lane < lanes; ++lane) {
        if (nth < record.addresses[lane].size()) touched[lane] = record.addresses[lane][nth];
      }
      std::ranges::sort(touched);
      std::size_t runs = 0;
      for (std::uintptr_t last = 0; const std::uintptr_t address : touched) {
        if (address - std::exchange(last, address) > record.bytes) ++runs;
      }
      if (runs > most_runs) ++profile_.scattered_accesses;
    }
  }
  instructions_.clear();
}

STANDIN_EXPORT void standin_count_multiply_add() { listening->count_multiply_add(); }

// What Clang's -fsanitize-coverage=trace-loads,trace-stores calls.
#define STANDIN_HOOKS(bytes)                                               \
  STANDIN_EXPORT void __sanitizer_cov_load##bytes(const void* address) {   \
    listening->access(__builtin_return_address(0), address, bytes, false); \
  }                                                                        \
  STANDIN_EXPORT void __sanitizer_cov_store##bytes(const void* address) {  \
    listening->access(__builtin_return_address(0), address, bytes, true);  \
  }
STANDIN_HOOKS(1)
STANDIN_HOOKS(2)
STANDIN_HOOKS(4)
STANDIN_HOOKS(8)
STANDIN_HOOKS(16)

}  // namespace kinglet::standin
