#pragma once

#include <array>
#include <boost/context/fiber.hpp>
#include <cstdint>

#include "tests/standins/launch.hpp"

// The built-in variables of the thread that is running.
#pragma GCC visibility push(default)
extern "C" {
extern unsigned standin_lane;
extern unsigned standin_warp;
extern unsigned standin_thread;
extern unsigned standin_block;
extern unsigned standin_block_size;
}
#pragma GCC visibility pop

namespace kinglet::standin {

// Why a lane has stopped. A shuffle adds its distance.
enum Stop : int { at_return, at_barrier, at_ballot, at_partial_mask, at_shuffle };

// 32 fibers that run an entry, again and again. Those that live at once have different `slot`s.
class Warp {
 public:
  Warp(const Launch& launch, void* code, std::size_t slot);
  Warp(const Warp&) = delete;
  Warp& operator=(const Warp&) = delete;
  ~Warp();

  // To the next barrier, or the entry's end. False unless all lanes stop at the same things.
  bool run(bool descending);
  [[nodiscard]] bool waits() const { return stops_[0] == at_barrier; }

  // Called on a lane's fiber. Returns once every lane has offered its value.
  void stop(int reason, std::uint64_t value);

  std::array<std::uint64_t, lanes> values{};
  unsigned votes = 0;

 private:
  void resume(unsigned lane);

  std::array<boost::context::fiber, lanes> fibers_;
  boost::context::fiber scheduler_;
  std::array<int, lanes> stops_{};
  std::array<std::uint64_t, lanes> offered_{};
  bool closing_ = false;
};

}  // namespace kinglet::standin
