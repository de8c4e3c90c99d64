#pragma once

#include <optional>
#include <vector>

#include "src/base/aligned_buffer.hpp"
#include "src/runtime/cpu/kernel_table.hpp"
#include "src/runtime/cpu/program.hpp"
#include "src/runtime/executor.hpp"

namespace kinglet::detail {

// What one thread needs for the length of a launch.
template <class T>
struct Scratch {
  AlignedBuffer<T> values;
  std::vector<T*> operands;
};

// The memory of one tile, and of one thread that works on it.
template <class T>
struct Workspace {
  AlignedBuffer<T> values;
  AlignedBuffer<unsigned char> masks;
  AlignedBuffer<T> tile_scratch;
  Scratch<T> scratch;
};

// The items of a launch, in each panel.
Item grid_of(const Launch& launch);

// Takes one tile through a schedule, on the calling thread.
template <class T>
class TileRunner {
 public:
  TileRunner(Schedule schedule, InstructionSet set);

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] InstructionSet set() const { return set_; }
  [[nodiscard]] std::size_t panel_samples() const {
    return static_cast<std::size_t>(width_ / schedule_.lanes_each);
  }
  [[nodiscard]] std::size_t tile_samples() const;
  // For each sample, counted as in Launch::work.
  [[nodiscard]] double load_work() const;
  [[nodiscard]] double work_per_sample() const { return work_per_sample_; }

  // These grow the memory to what this schedule needs, for a batch of up to `samples`.
  void prepare(Workspace<T>& workspace, std::size_t samples) const;
  void prepare(Scratch<T>& scratch) const;
  // The same for Tile::packed. Returns what a tile is to take for its parameters.
  const T* prepare(AlignedBuffer<T>& packed, const T* parameters) const;

  // It has no gradient and no packed weights yet.
  [[nodiscard]] Tile<T> tile_in(Workspace<T>& workspace, const T* parameters,
                                const TileSettings<T>& settings) const;
  [[nodiscard]] int panels_in(const Tile<T>& tile) const;
  [[nodiscard]] Tile<T> panels_of(Tile<T> tile, int first, int end) const;

  // Copies the batch's inputs in, and whatever else it has.
  void fill(const Tile<T>& tile, const Batch<T>& batch) const;
  void run(const Launch& launch, const Tile<T>& tile, Scratch<T>& scratch) const {
    run(launch, tile, {{}, grid_of(launch)}, scratch);
  }
  void run(const Launch& launch, const Tile<T>& tile, const ItemRange& items,
           Scratch<T>& scratch) const;
  // Copies the result out, to the rows from `first` on.
  void store(const Tile<T>& tile, T* rows, std::size_t first, bool accumulate) const;
  // Adds the tile's summed loss and its correct samples.
  void add_totals(const Tile<T>& tile, Score& totals) const;

 private:
  [[nodiscard]] T* address(const Tile<T>& tile, int panel, int feature) const;
  void load(const Tile<T>& tile, const Batch<T>& batch, const T* rows, Features features,
            const Strips& strips) const;
  void load_labels(const Tile<T>& tile, const Batch<T>& batch) const;
  void run_function(const Launch& launch, const Tile<T>& tile, const ItemRange& items,
                    Scratch<T>& scratch) const;

  Schedule schedule_;
  InstructionSet set_;
  const KernelTable<T>* kernels_;
  int width_;
  std::vector<std::optional<Program<T>>> programs_;  // for each launch that is a FunctionCall
  std::vector<T> constants_;
  std::size_t scratch_values_;
  std::size_t most_operands_ = 0;
  double work_per_sample_;
};

}  // namespace kinglet::detail
