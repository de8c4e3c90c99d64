#include "tests/standins/profiler.hpp"

#include <algorithm>

#include "tests/standins/state.hpp"

extern "C" unsigned standin_lane;

namespace kinglet::standin {
namespace {

constexpr std::size_t traced_warps = 64;

Profiler* listening = nullptr;

}  // namespace

Profiler::Profiler(const Launch& launch) : launch_(launch) {
  profile_.entry = launch.entry;
  profile_.warps = std::size_t{launch.blocks} * (launch.block_size / lanes);
  listening = this;
}

Profiler::~Profiler() {
  listening = nullptr;
  state().profile.push_back(profile_);
}

void Profiler::begin_warp(std::size_t index) {
  // An odd stride does not keep to one warp of each block.
  tracing_ = index % (((profile_.warps + traced_warps - 1) / traced_warps) | 1) == 0;
  stored_ = false;
}

void Profiler::access(const void* instruction, const void* address, std::size_t bytes,
                      bool is_store) {
  if (!tracing_ && (stored_ || !is_store)) return;
  const auto holds = [&](const auto& buffer) { return buffer->holds(address, bytes); };
  if (std::none_of(launch_.buffers.begin(), launch_.buffers.end(), holds)) return;
  stored_ |= is_store;
  if (!tracing_) return;
  Instruction& record = instructions_[instruction];
  record.bytes = bytes;
  record.addresses[standin_lane].push_back(reinterpret_cast<std::uintptr_t>(address));
}

void Profiler::end_warp() {
  if (stored_) ++profile_.working_warps;
  for (const auto& [instruction, record] : instructions_) {
    std::size_t executions = 0;
    for (const auto& addresses : record.addresses)
      executions = std::max(executions, addresses.size());
    profile_.accesses += executions;
    for (std::size_t nth = 0; nth < executions; ++nth) {
      std::uintptr_t last = 0;
      bool scattered = false;
      for (const auto& addresses : record.addresses) {
        if (nth >= addresses.size()) continue;
        scattered |= last != 0 && addresses[nth] != last && addresses[nth] != last + record.bytes;
        last = addresses[nth];
      }
      if (scattered) ++profile_.scattered_accesses;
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
