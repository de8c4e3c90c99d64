#pragma once

#include <cstddef>
#include <exception>

namespace kinglet::detail {

// What training needs of several processes, so that the library itself does not link MPI. Every
// rank makes the same calls in the same order.
class Collective {
 public:
  virtual ~Collective() = default;

  // `all` gets each rank's `bytes` in turn.
  virtual void gather(const void* mine, void* all, int bytes) = 0;
  virtual void broadcast(void* data, int bytes, int from) = 0;
  virtual void sum(float* values, int count) = 0;
  virtual void sum(double* values, int count) = 0;

  int rank = 0;
  int size = 1;
  int departed = -1;  // the first rank to have left, after which nothing more is sent

  // A callback may start a meeting inside the work of another, and ranks that did not are then at
  // the outer one's exchange. That exchange settles every meeting from `settled_depth` inwards.
  int depth = 0;
  int settled_depth = 0;
  std::exception_ptr settlement;
};

// Ends this rank's part. Ranks that are in a call, or make another, throw rather than wait.
void leave(Collective& collective) noexcept;

}  // namespace kinglet::detail
