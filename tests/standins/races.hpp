#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tests/standins/launch.hpp"

namespace kinglet::standin {

// Finds two warps of a launch that touch the same word, one to write it, with no barrier between.
// Blocks have no barrier in common.
class RaceFinder {
 public:
  explicit RaceFinder(const Launch& launch) : launch_(launch), words_(launch.buffers.size()) {}

  void begin_warp(std::size_t index, int barriers_passed);
  void access(std::size_t buffer, const void* address, std::size_t bytes, bool is_store);

  [[nodiscard]] const std::string& first_race() const { return first_race_; }  // or empty

 private:
  struct Visitor {
    int warp = -1;
    int block = 0;
    int barriers_passed = 0;
  };
  struct Word {
    Visitor writer;
    Visitor reader;
  };

  [[nodiscard]] bool is_concurrent(Visitor other) const;

  const Launch& launch_;
  std::vector<std::vector<Word>> words_;  // of each buffer
  Visitor running_;
  std::string first_race_;
};

}  // namespace kinglet::standin
