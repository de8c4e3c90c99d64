#pragma once

#include <cstddef>
#include <functional>
#include <kinglet/detail/loss_plan.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "src/graph/passes.hpp"
#include "src/graph/plan.hpp"
#include "src/schedule/kernel_list.hpp"
#include "src/schedule/machine.hpp"

namespace kinglet::detail {

constexpr int divide_up(int count, int each) { return count / each + (count % each != 0 ? 1 : 0); }

// The items of an element-wise kernel.
constexpr Item elementwise_grid(int size, int rows = 1) {
  return {divide_up(size, features_per_item), rows, 1};
}

// A kernel of kernels/, over every item of a grid.
struct KernelCall {
  KernelId kernel{};
  EpilogueId epilogue = EpilogueId::Plain;
  std::vector<int> arguments;  // the kernel's fields, which are all int
  Item grid{};
  bool per_panel = true;

  // For threads that share the call.
  Item serial_axes{};        // 1 for an axis along which items add to the same memory
  bool own_scratch = false;  // an item keeps nothing there for later, so each thread has its own

  // For a GPU.
  std::string gpu_kernel = {};  // a type of kernels/gpu/, which runs in place of `kernel`
  int first_scratch = 0;        // where Tile::scratch starts
};

// A traced function, over `size` consecutive features of each operand.
struct FunctionCall {
  Expression function;
  std::vector<int> inputs;
  std::vector<int> outputs;
  int size = 0;
};

// A user's own code, which only a CPU can run. It gets the whole tile.
struct HostCall {
  std::string name;
  std::function<void(const Tile<float>&)> in_float;
  std::function<void(const Tile<double>&)> in_double;
};

using Call = std::variant<KernelCall, FunctionCall, HostCall>;

// Those that run once read only weights, or only their gradient, and their work is a total. A GPU
// runs them in the launch that begins each tile, or in the one that ends it.
enum class Frequency { each_tile, before_tiles, after_tiles };

struct Launch {
  Call call;
  Pass pass = Pass::forward;
  int layer = 0;     // 0 for the loss
  double flops = 0;  // for each sample, of products with weights only
  double work = 0;   // a rough count of the operations, of any kernel
  Frequency frequency = Frequency::each_tile;
  bool accumulates = false;  // whatever TileSettings::accumulate says
  bool joins_stage = false;  // a GPU may run it together with the stage that the last launch is in
};

// Consecutive features of a panel.
struct Features {
  int first = 0;
  int size = 0;

  // From one channel to the next: more than a plane's area if the planes are spaced.
  [[nodiscard]] int pitch(int channels) const { return size / channels; }
};

// The launches that take one tile through a network, in order, and the memory they work in.
struct Schedule {
  std::vector<Launch> launches;
  std::vector<int> tables;
  std::vector<double> constants;

  Features inputs;
  Features targets;  // or a label; without a loss, the gradient of the outputs
  Features sample_weight;
  Features result;     // the outputs, the input's gradient, or nothing
  Features totals;     // the feature that gets the sums of the loss
  int loss_terms = 1;  // of each sample; the loss is their mean

  // A sample fills this many lanes. Each has all of a value, unless that is in these strips.
  int lanes_each = 1;
  Strips input_strips;
  Strips output_strips;  // and the targets'
  Strips result_strips;

  int tile_panels = 1;
  int panel_values = 0;
  int panel_mask_bytes = 0;
  int scratch_values = 0;
  int own_scratch_values = 0;  // of each thread
  int packed_values = 0;
  // Of a gradient buffer, and of what kernels take for parameters: the stored values, and then any
  // transformed weights. With those, Tile::packed starts with a copy of the stored values.
  int weight_count = 0;
  int stored_count = 0;
  bool gives_gradient = false;  // of the parameters

  // A block of a GPU's threads takes one panel through all the launches, as a tile with a gradient
  // and a scratch of its own.
  bool is_fused = false;

  // Each BatchNorm that uses the batch's statistics leaves its new running ones in the gradient
  // buffer, at their own place among the stored values.
  std::vector<StoredRun> statistics;

  [[nodiscard]] std::size_t transformed_count() const {
    return static_cast<std::size_t>(weight_count - stored_count);
  }
  // The lanes in which each term of the loss is counted.
  [[nodiscard]] int copies_of_loss() const { return lanes_each / output_strips.count(); }
  [[nodiscard]] bool needs_whole_batch() const { return !statistics.empty(); }
  [[nodiscard]] const HostCall* first_host_call() const;  // or null
};

// The first part of what follows: the forward pass, as it will lie in the lanes.
Graph forward_graph(const Plan& plan, const std::optional<LossPlan>& loss, Passes passes,
                    const Machine& machine, FrozenRuns frozen = {});

// All that one call computes, and no more, as the operations that become its launches.
Graph graph_for(const Plan& plan, const std::optional<LossPlan>& loss, Passes passes,
                const Machine& machine, FrozenRuns frozen = {});

Schedule make_schedule(const Plan& plan, const std::optional<LossPlan>& loss, Passes passes,
                       const Machine& machine, FrozenRuns frozen = {});

}  // namespace kinglet::detail
