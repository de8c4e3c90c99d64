#pragma once

// What a test can set and read in the stand-ins for CUDA and Metal. Do either only while no other
// thread is using a GPU. docs/testing.md describes them.

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace kinglet::test {

// Of the lanes in a warp and the warps in a launch. No result may depend on it.
enum class LaneOrder { alternating, ascending, descending };

struct StandinSettings {
  std::size_t memory_bytes = std::size_t{1} << 30;
  LaneOrder lane_order = LaneOrder::alternating;
  bool profile = false;
  bool find_races = false;   // a launch with one fails
  int skipped_barrier = -1;  // in each block, counted from 0: as if the source did not have it

  // This function or selector, spelled as the vendor does ("cuMemAlloc_v2", "commandBuffer"), fails
  // once, after `calls_before_failure` good calls; the name is then cleared. Two names serve both
  // devices: "compile", and "launch", which fails on the GPU and so shows at the next wait.
  std::string failing_call;
  int calls_before_failure = 0;

  int cuda_architecture = 90;
  int macos_version = 15;
  std::string metal_name = "Emulated Metal GPU";
  int metal_simd_width = 32;
  int metal_group_limit = 1024;

  [[nodiscard]] bool is_instrumented() const { return profile || find_races; }
};

struct StandinCounters {
  std::size_t compiles = 0;
  std::size_t launches = 0;     // counted when they run, which is at a wait
  std::size_t submissions = 0;  // graph launches, or command buffers
  std::size_t barriers = 0;     // that blocks have passed
  std::size_t waits = 0;
  std::size_t allocations = 0;
  std::size_t most_in_flight = 0;  // submissions that had not been waited for
  // CUDA only: Metal shares its buffers with the host, which copies with no call.
  std::size_t bytes_up = 0;
  std::size_t bytes_down = 0;
  std::map<std::string, int> calls;
};

struct LaunchProfile {
  std::string entry;
  std::size_t warps = 0;
  std::size_t working_warps = 0;    // those that stored to device memory
  std::uint64_t multiply_adds = 0;  // of all lanes
  // A whole warp's loads and stores of device memory, in up to 64 warps spread over the launch. One
  // is scattered if the lanes' addresses form more than four runs of neighbours.
  std::size_t accesses = 0;
  std::size_t scattered_accesses = 0;
};

struct Standins {
  StandinSettings settings;
  StandinCounters counters;
  std::vector<LaunchProfile> profile;
  std::size_t allocated_bytes = 0;
  std::size_t live_objects = 0;  // handles and references that the program has yet to give back

  void reset() {
    settings = {};
    counters = {};
    profile.clear();
  }
  void fail(const std::string& call, int after = 0) {
    settings.failing_call = call;
    settings.calls_before_failure = after;
  }
};

inline Standins& standins() {
  void* library = dlopen("libkinglet_standins.so", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error("Run this from ctest or scripts/emulate-gpu");
  return *reinterpret_cast<Standins* (*)()>(dlsym(library, "kinglet_standins"))();
}

// Gives a test default settings and zeroed counters, and leaves the same behind.
class FreshStandins {
 public:
  FreshStandins() { standins_.reset(); }
  FreshStandins(const FreshStandins&) = delete;
  FreshStandins& operator=(const FreshStandins&) = delete;
  ~FreshStandins() { standins_.reset(); }

  Standins* operator->() const { return &standins_; }

 private:
  Standins& standins_ = standins();
};

}  // namespace kinglet::test
