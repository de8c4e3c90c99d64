#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "tests/gpu/standin_control.hpp"
#include "tests/standins/launch.hpp"

namespace kinglet::standin {

// While it lives, it hears of every load and store of an instrumented launch. It then adds that
// launch to the profile.
class Profiler {
 public:
  explicit Profiler(const Launch& launch);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  void begin_warp(std::size_t index);
  void end_warp();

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
  bool stored_ = false;
  std::map<const void*, Instruction> instructions_;
};

}  // namespace kinglet::standin
