#include "src/cpu/tile_runner.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace kinglet::detail {
namespace {

constexpr std::size_t widest_panel = 32;

template <class Buffer>
void grow(Buffer& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
}

}  // namespace

template <class T>
TileRunner<T>::TileRunner(Schedule schedule, InstructionSet set)
    : schedule_(std::move(schedule)),
      kernels_(&kernel_table<T>(set)),
      width_(kernels_->machine.panel_width()),
      scratch_values_(static_cast<std::size_t>(schedule_.scratch_values)),
      work_per_sample_(16.0 * schedule_.panel_values / width_) {
  for (const double value : schedule_.constants) constants_.push_back(static_cast<T>(value));
  for (const Launch& launch : schedule_.launches) {
    if (launch.pass != Pass::input_gradient) work_per_sample_ += launch.flops;
    std::optional<Program<T>>& program = programs_.emplace_back();
    if (const auto* call = std::get_if<FunctionCall>(&launch.call)) {
      scratch_values_ =
          std::max(scratch_values_, program.emplace(call->function, set).scratch_size());
      most_operands_ = std::max(most_operands_, call->inputs.size() + call->outputs.size());
    }
  }
}

template <class T>
std::size_t TileRunner<T>::tile_samples() const {
  return static_cast<std::size_t>(schedule_.tile_panels) * static_cast<std::size_t>(width_);
}

template <class T>
void TileRunner<T>::prepare(Workspace<T>& workspace) const {
  constexpr std::size_t mask_overread = 8;  // Highway may read this much for one mask
  const auto panels = static_cast<std::size_t>(schedule_.tile_panels);
  grow(workspace.values, panels * static_cast<std::size_t>(schedule_.panel_values));
  grow(workspace.masks,
       panels * static_cast<std::size_t>(schedule_.panel_mask_bytes) + mask_overread);
  grow(workspace.scratch, scratch_values_);
  grow(workspace.operands, most_operands_);
}

template <class T>
Tile<T> TileRunner<T>::load(Workspace<T>& workspace, const T* parameters, const Batch<T>& batch,
                            const TileSettings<T>& settings) const {
  const Tile<T> tile{.values = workspace.values.data(),
                     .masks = workspace.masks.data(),
                     .scratch = workspace.scratch.data(),
                     .tables = schedule_.tables.data(),
                     .constants = constants_.data(),
                     .parameters = parameters,
                     .gradient = nullptr,
                     .panel_values = schedule_.panel_values,
                     .panel_mask_bytes = schedule_.panel_mask_bytes,
                     .settings = settings};
  load_rows(tile, batch, batch.inputs, schedule_.inputs);
  if (batch.targets != nullptr) load_rows(tile, batch, batch.targets, schedule_.targets);
  if (batch.labels.data != nullptr) load_labels(tile, batch);
  if (batch.weights != nullptr) load_rows(tile, batch, batch.weights, {schedule_.sample_weight, 1});
  return tile;
}

// Spare lanes repeat the last sample, so they hold nothing worse than the batch does, and the zero
// gradient that they are given stays zero.
template <class T>
void TileRunner<T>::load_rows(const Tile<T>& tile, const Batch<T>& batch, const T* data,
                              Features features) const {
  const auto size = static_cast<std::size_t>(features.size);
  const auto width = static_cast<std::size_t>(width_);
  std::array<const T*, widest_panel> rows;
  for (int panel = 0; panel < panels_in(tile); ++panel) {
    const Batch<T> part = batch.part(static_cast<std::size_t>(panel) * width, width);
    T* const to = address(tile, panel, features.first);
    if (part.order == nullptr && part.count == width) {
      kernels_->transpose_in(data + part.first * size, features.size, to);
      continue;
    }
    for (std::size_t lane = 0; lane < width; ++lane) {
      rows[lane] = data + part.row(std::min(lane, part.count - 1)) * size;
    }
    kernels_->gather_in(rows.data(), features.size, to);
  }
}

template <class T>
void TileRunner<T>::load_labels(const Tile<T>& tile, const Batch<T>& batch) const {
  std::size_t sample = 0;
  for (int panel = 0; panel < panels_in(tile); ++panel) {
    T* const labels = address(tile, panel, schedule_.targets.first);
    for (int lane = 0; lane < width_; ++lane) {
      labels[lane] = static_cast<T>(batch.labels[batch.row(std::min(sample++, batch.count - 1))]);
    }
  }
}

template <class T>
void TileRunner<T>::run(const Launch& launch, const Tile<T>& tile, Workspace<T>& workspace) const {
  if (const auto* call = std::get_if<KernelCall>(&launch.call)) return kernels_->run(*call, tile);
  if (const auto* call = std::get_if<HostCall>(&launch.call)) {
    if constexpr (std::is_same_v<T, float>) {
      return call->in_float(tile);
    } else {
      return call->in_double(tile);
    }
  }
  const auto& program = programs_[static_cast<std::size_t>(&launch - schedule_.launches.data())];
  const auto& call = std::get<FunctionCall>(launch.call);
  T** const operands = workspace.operands.data();
  for (int panel = 0; panel < panels_in(tile); ++panel) {
    T** operand = operands;
    for (const int feature : call.inputs) *operand++ = address(tile, panel, feature);
    for (const int feature : call.outputs) *operand++ = address(tile, panel, feature);
    program->run(operands, operands + call.inputs.size(),
                 static_cast<std::size_t>(call.size) * static_cast<std::size_t>(width_),
                 tile.scratch);
  }
}

template <class T>
void TileRunner<T>::store(const Tile<T>& tile, Features features, T* rows, bool accumulate) const {
  for (int panel = 0; panel < panels_in(tile); ++panel) {
    kernels_->transpose_out(address(tile, panel, features.first), features.size,
                            rows + std::ptrdiff_t{panel} * width_ * features.size,
                            tile.settings.samples - panel * width_, accumulate);
  }
}

template <class T>
void TileRunner<T>::add_totals(const Tile<T>& tile, Score& totals) const {
  for (int panel = 0; panel < panels_in(tile); ++panel) {
    const T* const sums = address(tile, panel, schedule_.totals);
    totals.loss += static_cast<double>(sums[0]);
    totals.correct += static_cast<std::size_t>(sums[1]);
  }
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
