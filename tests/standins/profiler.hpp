#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "tests/gpu/standin_control.hpp"
#include "tests/standins/launch.hpp"
#include "tests/standins/races.hpp"

namespace kinglet::standin {

// While it lives, it hears of every load and store of an instrumented launch. It then adds that
// launch to the profile.
class Profiler {
 public:
  explicit Profiler(const Launch& launch);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  // Around each run from one barrier to the next.
  void begin_warp(std::size_t index, int barriers_passed);
  void end_warp();

  [[nodiscard]] std::string race() const { return races_ ? races_->first_race() : std::string(); }

  void access(const void* instruction, const void* address, std::size_t bytes, bool is_store);
  void count_multiply_add() { ++profile_.multiply_adds; }

 private:
  // A GPU would make the lanes' nth executions of one instruction together.
  struct Instruction {
    std::size_t bytes = 0;
    std::array<std::vector<std::uintptr_t>, lanes> addresses;
  };

  const Launch& launch_;
  test::LaunchProfile profile_;
  bool tracing_ = false;
  std::size_t warp_ = 0;
  std::vector<bool> stored_;  // for each warp
  std::optional<RaceFinder> races_;
  std::map<const void*, Instruction> instructions_;
};

}  // namespace kinglet::standin
