#include "src/prediction/inference.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "src/runtime/tile_settings.hpp"

namespace kinglet::detail {
namespace {

// Many samples go faster with one in each lane, but that takes memory for a whole tile. It is spent
// on small networks only: large layers fill the lanes from one sample.
bool is_worth_tiles(const Plan& plan) {
  constexpr std::int64_t most_values = 16384;
  std::int64_t values = plan.input_size;
  for (const PlannedLayer& layer : plan.layers) values += layer.output.size();
  for (const Operation& operation : plan.graph.operations) {
    const auto* move = operation.as<op::Move>();
    if (move != nullptr && move->output.size() > move->input.size()) values += move->output.size();
  }
  return values <= most_values;
}

}  // namespace

template <class T>
Inference<T>::Inference(const Plan& plan, const T* stored, InstructionSet set) {
  Code code{plan, make_sample_program<T>(plan, set)};
  if (is_worth_tiles(plan)) {
    const Machine& machine = kernel_table<T>(set).machine;
    code.tiles.emplace(make_schedule(plan, std::nullopt, Passes{}, machine), set);
    code.tiles->prepare(tile_memory_, code.tiles->tile_samples());
    code.panel_width = static_cast<std::size_t>(machine.panel_width());
  }
  memory_.resize(code.program.memory_size);
  spare_sample_.resize(static_cast<std::size_t>(plan.input_size));
  code_ = std::make_shared<const Code>(std::move(code));
  set_weights(stored);
}

template <class T>
void Inference<T>::set_weights(const T* stored) {
  std::copy_n(stored, plan().stored_count(), memory_.data());
  code_->program.weights.write(memory_.data());
}

template <class T>
void Inference<T>::run(const T* x, T* y, std::size_t samples) {
  const KernelMode mode;
  const auto inputs = static_cast<std::size_t>(plan().input_size);
  const auto outputs = static_cast<std::size_t>(plan().output_size);
  std::size_t done = 0;
  if (code_->tiles) {
    const TileRunner<T>& runner = *code_->tiles;
    // A panel that is mostly empty costs more than its samples do one by one.
    const std::size_t rest = samples % code_->panel_width;
    Batch<T> batch;
    batch.inputs = x;
    const bool fills_panel = 4 * rest >= 3 * code_->panel_width || rest >= 32;
    batch.count = fills_panel ? samples : samples - rest;
    while (done < batch.count) {
      const Batch<T> part = batch.part(done, runner.tile_samples());
      const Tile<T> tile = runner.tile_in(tile_memory_, memory_.data(),
                                          tile_settings(runner.schedule(), part, done, 1, false));
      runner.fill(tile, part);
      for (const Launch& launch : runner.schedule().launches) {
        runner.run(launch, tile, tile_memory_.scratch);
      }
      runner.store(tile, y, done, false);
      done += part.count;
    }
  }
  for (; done < samples; ++done) run_one(x + done * inputs, y + done * outputs);
}

template class Inference<float>;
template class Inference<double>;

}  // namespace kinglet::detail
