#include "src/runtime/gpu/compiled_schedule.hpp"

#include <utility>

namespace kinglet::detail {

CompiledSchedule::CompiledSchedule(GpuDriver& driver, Schedule schedule, GpuSource source)
    : driver_(driver),
      schedule_(std::move(schedule)),
      source_(std::move(source)),
      program_(driver.compile(source_.text)) {}

void CompiledSchedule::bind(BufferSet& buffers, int chunk_count) {
  buffers.complete();
  if (generation_ == buffers.generation() && chunk_count_ == chunk_count) return;
  tile_.reset();
  update_.reset();
  arguments_ = buffers.arguments();
  generation_ = buffers.generation();
  chunk_count_ = chunk_count;
}

template <class MakeDispatches>
void CompiledSchedule::enqueue(std::unique_ptr<GpuSequence>& sequence,
                               const MakeDispatches& make_dispatches) {
  if (!sequence) sequence = driver_.record(*program_, make_dispatches(), arguments_);
  driver_.enqueue(*sequence);
}

void CompiledSchedule::enqueue_tile() {
  enqueue(tile_, [&] { return source_.tile; });
}

void CompiledSchedule::enqueue_update() {
  enqueue(update_, [&] { return source_.update_dispatches(chunk_count_); });
}

}  // namespace kinglet::detail
