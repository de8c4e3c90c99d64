#include "src/prediction/tiles.hpp"

#include <cstdint>
#include <memory>
#include <optional>

#include "src/runtime/cpu/tile_runner.hpp"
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

template <class T>
class ForwardTiles {
 public:
  ForwardTiles(const Plan& plan, InstructionSet set)
      : runner_(std::make_shared<const TileRunner<T>>(
            make_schedule(plan, std::nullopt, Passes{}, kernel_table<T>(set).machine), set)) {
    runner_->prepare(memory_, runner_->tile_samples());
  }

  std::size_t operator()(const T* stored, const T* x, T* y, std::size_t samples) {
    const TileRunner<T>& runner = *runner_;
    // A panel that is mostly empty costs more than its samples do one by one.
    const std::size_t rest = samples % runner.panel_samples();
    const bool fills_panel = 4 * rest >= 3 * runner.panel_samples() || rest >= 32;
    Batch<T> batch;
    batch.inputs = x;
    batch.count = fills_panel ? samples : samples - rest;
    for (std::size_t done = 0; done < batch.count;) {
      const Batch<T> part = batch.part(done, runner.tile_samples());
      const Tile<T> tile =
          runner.tile_in(memory_, stored, tile_settings(runner.schedule(), part, done, 1, false));
      runner.fill(tile, part);
      for (const Launch& launch : runner.schedule().launches) {
        runner.run(launch, tile, memory_.scratch);
      }
      runner.store(tile, y, done, false);
      done += part.count;
    }
    return batch.count;
  }

 private:
  std::shared_ptr<const TileRunner<T>> runner_;
  Workspace<T> memory_;
};

}  // namespace

template <class T>
Tiles<T> make_tiles(const Plan& plan, InstructionSet set) {
  if (!is_worth_tiles(plan)) return {};
  return ForwardTiles<T>(plan, set);
}

template Tiles<float> make_tiles(const Plan&, InstructionSet);
template Tiles<double> make_tiles(const Plan&, InstructionSet);

}  // namespace kinglet::detail
