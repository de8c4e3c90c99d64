#include "src/runtime/cpu/tile_runner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "src/runtime/cpu/strip_layout.hpp"

namespace kinglet::detail {
namespace {

template <class Buffer>
void grow(Buffer& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
}

constexpr std::size_t widest_panel = 64;

// A value that each lane has whole is one strip.
Strips layout_of(const Strips& strips, Features features) {
  const Extent row{1, features.size};
  return strips.count() > 1 ? strips : Strips{{1, row}, {}, row};
}

}  // namespace

Item grid_of(const Launch& launch) {
  if (const auto* call = std::get_if<KernelCall>(&launch.call)) return call->grid;
  const auto* call = std::get_if<FunctionCall>(&launch.call);
  return call != nullptr ? elementwise_grid(call->size) : Item{1, 1, 1};
}

template <class T>
TileRunner<T>::TileRunner(Schedule schedule, InstructionSet set)
    : schedule_(std::move(schedule)),
      set_(set),
      kernels_(&kernel_table<T>(set)),
      width_(kernels_->machine.panel_width()),
      scratch_values_(static_cast<std::size_t>(schedule_.own_scratch_values)),
      work_per_sample_(load_work()) {
  for (const double value : schedule_.constants) constants_.push_back(static_cast<T>(value));
  for (const Launch& launch : schedule_.launches) {
    if (launch.frequency == Frequency::each_tile)
      work_per_sample_ += launch.work * schedule_.lanes_each;
    std::optional<Program<T>>& program = programs_.emplace_back();
    if (const auto* call = std::get_if<FunctionCall>(&launch.call)) {
      program.emplace(call->function, set, OperandMemory{call->inputs, call->outputs});
      scratch_values_ = std::max(scratch_values_, program->scratch_size());
      most_operands_ = std::max(most_operands_, call->inputs.size() + call->outputs.size());
    }
  }
}

template <class T>
std::size_t TileRunner<T>::tile_samples() const {
  return static_cast<std::size_t>(schedule_.tile_panels) * panel_samples();
}

template <class T>
double TileRunner<T>::load_work() const {
  constexpr double work_per_value = 16;
  return work_per_value * (schedule_.inputs.size + schedule_.targets.size) * schedule_.lanes_each;
}

template <class T>
void TileRunner<T>::prepare(Workspace<T>& workspace, std::size_t samples) const {
  constexpr std::size_t mask_overread = 8;  // Highway may read this much for one mask
  const std::size_t panels =
      (std::min(samples, tile_samples()) + panel_samples() - 1) / panel_samples();
  grow(workspace.values, panels * static_cast<std::size_t>(schedule_.panel_values));
  grow(workspace.masks,
       panels * static_cast<std::size_t>(schedule_.panel_mask_bytes) + mask_overread);
  grow(workspace.tile_scratch, static_cast<std::size_t>(schedule_.scratch_values));
  prepare(workspace.scratch);
}

template <class T>
void TileRunner<T>::prepare(Scratch<T>& scratch) const {
  grow(scratch.values, scratch_values_);
  grow(scratch.operands, most_operands_);
}

template <class T>
const T* TileRunner<T>::prepare(AlignedBuffer<T>& packed, const T* parameters) const {
  grow(packed, static_cast<std::size_t>(schedule_.packed_values));
  if (schedule_.transformed_count() == 0) return parameters;
  std::copy_n(parameters, schedule_.stored_count, packed.data());
  return packed.data();
}

template <class T>
Tile<T> TileRunner<T>::tile_in(Workspace<T>& workspace, const T* parameters,
                               const TileSettings<T>& settings) const {
  return {.values = workspace.values.data(),
          .masks = workspace.masks.data(),
          .scratch = workspace.tile_scratch.data(),
          .tables = schedule_.tables.data(),
          .constants = constants_.data(),
          .parameters = parameters,
          .packed = nullptr,
          .gradient = nullptr,
          .panel_values = schedule_.panel_values,
          .panel_mask_bytes = schedule_.panel_mask_bytes,
          .settings = settings};
}

template <class T>
Tile<T> TileRunner<T>::panels_of(Tile<T> tile, int first, int end) const {
  tile.values = address(tile, first, 0);
  tile.masks += std::ptrdiff_t{first} * tile.panel_mask_bytes;
  tile.settings.samples = std::min(tile.settings.samples, end * width_) - first * width_;
  tile.settings.first_sample += static_cast<unsigned>(first * width_);
  return tile;
}

template <class T>
void TileRunner<T>::fill(const Tile<T>& tile, const Batch<T>& batch) const {
  load(tile, batch, batch.inputs, schedule_.inputs, schedule_.input_strips);
  load(tile, batch, batch.targets, schedule_.targets, schedule_.output_strips);
  if (batch.labels.data != nullptr && schedule_.targets.size > 0) load_labels(tile, batch);
  load(tile, batch, batch.weights, schedule_.sample_weight, {});
}

template <class T>
void TileRunner<T>::load(const Tile<T>& tile, const Batch<T>& batch, const T* rows,
                         Features features, const Strips& strips) const {
  if (rows == nullptr || features.size == 0) return;  // the schedule may have no use for them
  if (schedule_.lanes_each == 1) {
    if (batch.order != nullptr) {
      return kernels_->load_rows(tile, features, rows, batch.order + batch.first);
    }
    return kernels_->load_rows(tile, features, rows + batch.first * std::size_t(features.size),
                               nullptr);
  }
  const Strips layout = layout_of(strips, features);
  for (int panel = 0; panel < panels_in(tile); ++panel) {
    std::array<const T*, widest_panel> own{};
    for (int lane = 0; lane < width_; ++lane) {
      const auto sample = static_cast<std::size_t>((panel * width_ + lane) / schedule_.lanes_each);
      own[std::size_t(lane)] =
          rows + batch.row(std::min(sample, batch.count - 1)) * std::size_t(layout.whole.size());
    }
    T* const first = address(tile, panel, features.first);
    for_each_run(layout, width_, [&, width = std::ptrdiff_t{width_}](StripRun run) {
      const T* const from = own[std::size_t(run.lane)] + run.first;
      T* const to = first + run.feature * width + run.lane;
      for (int i = 0; i < run.count; ++i) to[i * width] = from[i];
      for (int i = run.count; i < run.count + run.spare; ++i) to[i * width] = 0;
    });
  }
}

template <class T>
void TileRunner<T>::load_labels(const Tile<T>& tile, const Batch<T>& batch) const {
  std::size_t lanes = 0;
  for (int panel = 0; panel < panels_in(tile); ++panel) {
    T* const labels = address(tile, panel, schedule_.targets.first);
    for (int lane = 0; lane < width_; ++lane) {
      const std::size_t sample = lanes++ >> std::countr_zero(unsigned(schedule_.lanes_each));
      labels[lane] = static_cast<T>(batch.labels[batch.row(std::min(sample, batch.count - 1))]);
    }
  }
}

template <class T>
void TileRunner<T>::run(const Launch& launch, const Tile<T>& tile, const ItemRange& items,
                        Scratch<T>& scratch) const {
  if (launch.accumulates && tile.settings.accumulate == 0) {
    Tile<T> adding = tile;
    adding.settings.accumulate = 1;
    return run(launch, adding, items, scratch);
  }
  if (const auto* call = std::get_if<KernelCall>(&launch.call)) {
    if (!call->own_scratch) return kernels_->run(*call, tile, items);
    Tile<T> own = tile;
    own.scratch = scratch.values.data();
    return kernels_->run(*call, own, items);
  }
  const auto* call = std::get_if<HostCall>(&launch.call);
  if (call == nullptr) return run_function(launch, tile, items, scratch);
  if constexpr (std::is_same_v<T, float>) {
    call->in_float(tile);
  } else {
    call->in_double(tile);
  }
}

template <class T>
void TileRunner<T>::run_function(const Launch& launch, const Tile<T>& tile, const ItemRange& items,
                                 Scratch<T>& scratch) const {
  const auto& program = programs_[static_cast<std::size_t>(&launch - schedule_.launches.data())];
  const auto& call = std::get<FunctionCall>(launch.call);
  const int first = items.first.x * features_per_item;
  const int count = std::min(items.end.x * features_per_item, call.size) - first;
  T** const operands = scratch.operands.data();
  for (int panel = 0, panels = panels_in(tile); panel < panels; ++panel) {
    T** operand = operands;
    for (const int feature : call.inputs) *operand++ = address(tile, panel, feature + first);
    for (const int feature : call.outputs) *operand++ = address(tile, panel, feature + first);
    program->run(operands, operands + call.inputs.size(), std::size_t(count) * std::size_t(width_),
                 scratch.values.data());
  }
}

template <class T>
void TileRunner<T>::store(const Tile<T>& tile, T* rows, std::size_t first, bool accumulate) const {
  const Features features = schedule_.result;
  const Strips layout = layout_of(schedule_.result_strips, features);
  const auto size = static_cast<std::size_t>(layout.whole.size());
  const int each = schedule_.lanes_each;
  for (int panel = 0; panel < panels_in(tile); ++panel) {
    const T* const values = address(tile, panel, features.first);
    T* const own = rows + (first + std::size_t(panel) * panel_samples()) * size;
    const int lanes = std::min(width_, tile.settings.samples - panel * width_);
    if (each == 1) {
      kernels_->transpose_out(values, features.size, own, lanes, accumulate);
      continue;
    }
    for_each_run(layout, lanes, [&, width = std::ptrdiff_t{width_}](StripRun run) {
      if (run.lane % each >= layout.count()) return;  // a further copy
      const T* const from = values + run.feature * width + run.lane;
      T* const to = own + std::size_t(run.lane / each) * size + run.first;
      for (int i = 0; i < run.count; ++i)
        to[i] = accumulate ? to[i] + from[i * width] : from[i * width];
    });
  }
}

template <class T>
void TileRunner<T>::add_totals(const Tile<T>& tile, Score& totals) const {
  double loss = 0;
  double correct = 0;
  for (int panel = 0, panels = panels_in(tile); panel < panels; ++panel) {
    const T* const sums = address(tile, panel, schedule_.totals.first);
    loss += static_cast<double>(sums[0]);
    correct += static_cast<double>(sums[1]);
  }
  totals.loss += loss / schedule_.copies_of_loss();
  totals.correct += static_cast<std::size_t>(correct / schedule_.copies_of_loss());
}

template <class T>
int TileRunner<T>::panels_in(const Tile<T>& tile) const {
  return (tile.settings.samples + width_ - 1) / width_;
}

template <class T>
T* TileRunner<T>::address(const Tile<T>& tile, int panel, int feature) const {
  return tile.values + std::ptrdiff_t{panel} * tile.panel_values + std::ptrdiff_t{feature} * width_;
}

template class TileRunner<float>;
template class TileRunner<double>;

}  // namespace kinglet::detail
