#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "tests/standins/memory.hpp"
#include "tests/standins/program.hpp"

namespace kinglet::standin {

inline constexpr unsigned lanes = 32;

struct Launch {
  std::shared_ptr<Program> program;
  std::string entry;
  unsigned blocks = 0;
  unsigned block_size = 0;  // a multiple of `lanes`
  std::array<void*, most_arguments> arguments{};
  std::vector<std::shared_ptr<Allocation>> buffers;  // that the arguments point into
};

// Runs a warp at a time, from barrier to barrier, each lane on a fiber. Returns what went wrong, if
// anything did.
std::string run(const Launch& launch);

}  // namespace kinglet::standin
