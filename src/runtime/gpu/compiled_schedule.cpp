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
  tiles_.clear();
  gradient_sum_.reset();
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

void CompiledSchedule::enqueue_tile(Passes passes, bool stores_rows) {
  enqueue(tiles_[{passes, stores_rows}], [&] { return tile_dispatches(passes, stores_rows); });
}

void CompiledSchedule::enqueue_gradient_sum() {
  enqueue(gradient_sum_, [&] { return std::vector{source_.add_tile_gradient}; });
}

void CompiledSchedule::enqueue_update() {
  enqueue(update_, [&] { return update_dispatches(chunk_count_); });
}

std::vector<Dispatch> CompiledSchedule::tile_dispatches(Passes passes, bool stores_rows) const {
  std::vector dispatches{source_.load_inputs};
  if (passes.loss || passes.purpose == Purpose::training)
    dispatches.push_back(source_.load_targets);
  for (std::size_t index = 0; index < schedule_.launches.size(); ++index) {
    if (passes.include(schedule_.launches[index].pass))
      dispatches.push_back(source_.launches[index]);
  }
  if (stores_rows) {
    dispatches.push_back(passes.input_gradient ? source_.store_input_gradient
                                               : source_.store_outputs);
  }
  if (passes.loss) dispatches.push_back(source_.collect_totals);
  dispatches.push_back(source_.next_tile);
  return dispatches;
}

}  // namespace kinglet::detail
