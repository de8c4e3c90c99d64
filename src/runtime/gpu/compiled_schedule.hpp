#pragma once

#include <memory>
#include <vector>

#include "src/runtime/gpu/buffer_set.hpp"
#include "src/runtime/gpu/source.hpp"

namespace kinglet::detail {

// A schedule on a device: its program, and the sequences of launches recorded from that.
class CompiledSchedule {
 public:
  CompiledSchedule(GpuDriver& driver, Schedule schedule, GpuSource source);

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] std::size_t tile_samples() const {
    return static_cast<std::size_t>(schedule_.tile_panels) * warp_size;
  }

  // Comes before the two below, once the buffers have the sizes that they will keep.
  void bind(BufferSet& buffers, int chunk_count);

  void enqueue_tile();
  void enqueue_update();

 private:
  template <class MakeDispatches>
  void enqueue(std::unique_ptr<GpuSequence>& sequence, const MakeDispatches& make_dispatches);

  GpuDriver& driver_;
  Schedule schedule_;
  GpuSource source_;
  std::shared_ptr<GpuProgram> program_;

  std::uint64_t generation_ = 0;
  int chunk_count_ = 0;
  std::vector<GpuBuffer*> arguments_;
  std::unique_ptr<GpuSequence> tile_;
  std::unique_ptr<GpuSequence> update_;
};

}  // namespace kinglet::detail
