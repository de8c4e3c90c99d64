#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "src/aligned_buffer.hpp"
#include "src/cpu/kernel_table.hpp"
#include "src/cpu/program.hpp"
#include "src/executor.hpp"

namespace kinglet::detail {

// The memory in which one thread works on a tile.
template <class T>
struct Workspace {
  AlignedBuffer<T> values;
  AlignedBuffer<unsigned char> masks;
  AlignedBuffer<T> scratch;
  std::vector<T*> operands;
};

// Takes one tile through a schedule, on the calling thread.
template <class T>
class TileRunner {
 public:
  TileRunner(Schedule schedule, InstructionSet set);

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] std::size_t tile_samples() const;
  // A rough count of the operations that one sample takes.
  [[nodiscard]] double work_per_sample() const { return work_per_sample_; }

  // Grows `workspace` to what this schedule needs.
  void prepare(Workspace<T>& workspace) const;

  // Copies the batch's inputs in, and whatever else it has.
  [[nodiscard]] Tile<T> load(Workspace<T>& workspace, const T* parameters, const Batch<T>& batch,
                             const TileSettings<T>& settings) const;
  void run(const Launch& launch, const Tile<T>& tile, Workspace<T>& workspace) const;
  void store(const Tile<T>& tile, Features features, T* rows, bool accumulate) const;
  // Adds the tile's summed loss and its correct samples.
  void add_totals(const Tile<T>& tile, Score& totals) const;

 private:
  [[nodiscard]] int panels_in(const Tile<T>& tile) const;
  [[nodiscard]] T* address(const Tile<T>& tile, int panel, int feature) const;
  void load_rows(const Tile<T>& tile, const Batch<T>& batch, const T* data,
                 Features features) const;
  void load_labels(const Tile<T>& tile, const Batch<T>& batch) const;

  Schedule schedule_;
  const KernelTable<T>* kernels_;
  int width_;
  std::vector<std::optional<Program<T>>> programs_;  // for each launch that is a FunctionCall
  std::vector<T> constants_;
  std::size_t scratch_values_;
  std::size_t most_operands_ = 0;
  double work_per_sample_;
};

}  // namespace kinglet::detail
