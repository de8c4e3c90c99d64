#pragma once

#include <compare>
#include <cstddef>
#include <functional>
#include <kinglet/detail/loss_plan.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "src/graph/plan.hpp"
#include "src/schedule/kernel_list.hpp"

namespace kinglet::detail {

// What a schedule needs to know of a back end.
struct Machine {
  int lanes = 0;
  int vectors = 0;
  int product_rows = 0;
  int gradient_rows = 0;
  int mask_bytes = 0;
  int real_bytes = 0;
  // A GPU runs the items of a launch at once, and is told how many panels a tile has.
  bool is_gpu = false;
  int gpu_tile_panels = 0;
  bool shares_tiles = false;  // a CPU's threads work on one tile together
  bool is_frugal = false;     // it makes no copy that only saves time

  [[nodiscard]] int panel_width() const { return lanes * vectors; }
  [[nodiscard]] bool affords_copies() const { return !is_gpu && !is_frugal; }
  // The smallest L2 cache that is common beside vectors of this width.
  [[nodiscard]] int l2_bytes() const { return lanes * real_bytes >= 64 ? 1 << 20 : 512 << 10; }
  // Features this far apart fall into the same set of a CPU's L1 cache.
  [[nodiscard]] int features_in_cache_way() const { return 4096 / (panel_width() * real_bytes); }
};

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

enum class Pass {
  forward,
  loss,
  output_gradient,  // through the layers, as far as the first one with parameters
  parameter_gradient,
  input_gradient,  // the rest of the way
};

struct Launch {
  std::variant<KernelCall, FunctionCall, HostCall> call;
  Pass pass = Pass::forward;
  int layer = 0;       // 0 for the loss
  double flops = 0;    // for each sample, of Dense and Conv only
  double work = 0;     // a rough count of the operations, of any kernel
  int packed_end = 0;  // of what it writes to Tile::packed

  // It reads only weights, so it runs once for all tiles and `work` is its total.
  [[nodiscard]] bool packs() const { return packed_end > 0; }
};

// Consecutive features of a panel.
struct Features {
  int first = 0;
  int size = 0;
};

// The launches that take one tile through a network, in order, and the memory they work in.
struct Schedule {
  std::vector<Launch> launches;
  std::vector<int> tables;
  std::vector<double> constants;

  Features inputs;
  Features outputs;
  Features input_gradient;
  Features targets;  // or a label; without a loss, the gradient of the outputs
  int sample_weight = 0;
  int totals = 0;      // the feature that gets the sums of the loss
  int loss_terms = 1;  // of each sample; the loss is their mean

  int tile_panels = 1;
  int panel_values = 0;
  int panel_mask_bytes = 0;
  int scratch_values = 0;
  int own_scratch_values = 0;  // of each thread
  int packed_values = 0;

  [[nodiscard]] const HostCall* first_host_call() const;  // or null
};

enum class Purpose {
  inference,  // forward, and the loss if there is one
  training,
};

// The part of a schedule that one call needs.
struct Passes {
  Purpose purpose = Purpose::inference;
  bool loss = false;
  bool parameter_gradient = false;
  bool input_gradient = false;

  [[nodiscard]] bool include(Pass pass) const {
    if (pass == Pass::loss) return loss;
    if (pass == Pass::parameter_gradient) return parameter_gradient;
    return pass != Pass::input_gradient || input_gradient;
  }
  auto operator<=>(const Passes&) const = default;
};

Schedule make_schedule(const Plan& plan, const std::optional<LossPlan>& loss, Purpose purpose,
                       const Machine& machine);

}  // namespace kinglet::detail
