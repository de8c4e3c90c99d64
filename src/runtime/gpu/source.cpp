#include "src/runtime/gpu/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/fail.hpp"
#include "src/runtime/gpu/kernel_text.hpp"

namespace kinglet::detail {
namespace {

struct Argument {
  std::string_view type;
  std::string_view name;
};

#define KINGLET_ARGUMENT(type, name) Argument{#type, #name},
constexpr std::array arguments{KINGLET_GPU_BUFFERS(KINGLET_ARGUMENT)};
#undef KINGLET_ARGUMENT

constexpr std::array<std::string_view, 3> update_entries{"measure_chunks", "sum_chunks",
                                                         "update_chunks"};

Dispatch dispatch_of(std::string_view name, int warps) {
  return {fmt::format("run_{}", name), std::max(1, divide_up(warps, warps_per_block))};
}

// Launch::work overrates kernels whose items span the tile. One without products is a pass over
// some of the tile's values.
double tile_work(const Schedule& schedule, const Launch& launch) {
  constexpr double work_per_value = 8;
  const double pass = std::min(launch.work * warp_size, work_per_value * schedule.panel_values);
  return schedule.tile_panels * (launch.flops > 0 ? launch.flops * warp_size : pass);
}

class SourceWriter {
 public:
  SourceWriter(const Plan& plan, const Schedule& schedule, Device device, int real_bytes)
      : schedule_(schedule), real_bytes_(real_bytes), text_(kernel_text(device)) {
    const bool is_cuda = device == Device::cuda;
    std::vector<std::string> declarations;
    std::string names;
    for (const auto& [type, name] : arguments) {
      declarations.push_back(
          is_cuda ? fmt::format("{}* {}", type, name)
                  : fmt::format("device {}* {} [[buffer({})]]", type, name, declarations.size()));
      names += fmt::format("{}, ", name);
    }
    // Asking for four resident blocks allows 128 registers. Left alone, ptxas spills to use fewer.
    before_name_ = is_cuda ? fmt::format(R"(extern "C" __global__ void __launch_bounds__({}, 4))",
                                         warps_per_block * warp_size)
                           : "kernel void";
    after_name_ = fmt::format(
        "({}) {{\n  const GpuMemory<Real> memory = {{{}{}, {}, {}, {}, {}}};\n"
        "  const int warp = L::warp();\n",
        fmt::join(declarations, ", "), names, schedule.tile_panels, schedule.panel_values,
        schedule.panel_mask_bytes, plan.parameter_count, plan.stored_count());
    text_ += fmt::format("\nusing Real = {};\nusing L = GpuLanes<Real>;\n",
                         real_bytes == sizeof(float) ? "float" : "double");
  }

  Dispatch entry(std::string_view name, int warps, std::string_view body) {
    Dispatch dispatch = dispatch_of(name, warps);
    text_ += fmt::format("\n{} {}{}  {}\n}}\n", before_name_, dispatch.entry, after_name_, body);
    return dispatch;
  }

  // An entry that calls the function of its name.
  Dispatch queue_entry(std::string_view name, int warps) {
    return entry(name, warps, fmt::format("{}<L>(memory, warp);", name));
  }

  Dispatch launch(std::size_t number, const KernelCall& call) {
    return run_warp(number, kernel_names[static_cast<std::size_t>(call.kernel)], call);
  }

  Dispatch launch(std::size_t number, const FunctionCall& call) {
    const std::string name = fmt::format("Traced{}", number);
    text_ += fmt::format(R"(
struct {0} {{
  enum {{ per_panel = 1 }};
  int size;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run({0} self, Tile<typename L::Real> tile, Item item) {{
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    for (int feature = item.x * features_per_item; feature < end; ++feature) {{
{1}    }}
  }}
}};
)",
                         name, function_source(call, real_bytes_));
    return run_warp(number, name, {.arguments = {call.size}, .grid = elementwise_grid(call.size)});
  }

  Dispatch statistics_entry() {
    std::string body;
    int longest = 0;
    for (const auto [first, count] : schedule_.statistics) {
      body += fmt::format("keep_statistics<L>(memory, {}, {}, warp);\n  ", first, count);
      longest = std::max(longest, count);
    }
    return entry("keep_statistics", divide_up(longest, warp_size), body);
  }

  [[nodiscard]] int warps_for(Features features) const {
    return elementwise_grid(features.size).x * schedule_.tile_panels;
  }

  std::string take_text() { return std::move(text_); }

 private:
  Dispatch run_warp(std::size_t number, std::string_view kernel, const KernelCall& call) {
    const Item grid = call.grid;
    return entry(fmt::format("{}_{}", number, kernel),
                 grid.x * grid.y * grid.z * (call.per_panel ? schedule_.tile_panels : 1),
                 fmt::format("const {} self = {{{}}};\n  const Item grid = {{{}, {}, {}}};\n"
                             "  run_warp<L, {}>(memory, self, grid, warp, {:d});",
                             kernel, fmt::join(call.arguments, ", "), grid.x, grid.y, grid.z,
                             epilogue_names[static_cast<std::size_t>(call.epilogue)],
                             schedule_.launches[number].accumulates));
  }

  const Schedule& schedule_;
  int real_bytes_;
  std::string text_;
  std::string before_name_;
  std::string after_name_;
};

std::string load_call(std::string_view buffer, Features features) {
  return fmt::format("load_rows<L>(memory, memory.{}, {}, {}, warp);", buffer, features.first,
                     features.size);
}

}  // namespace

Machine gpu_machine(int real_bytes, std::size_t samples) {
  return {.lanes = warp_size,
          .vectors = 1,
          .product_rows = 8,
          .gradient_rows = 4,
          .mask_bytes = 4,
          .real_bytes = real_bytes,
          .is_gpu = true,
          .gpu_tile_panels = samples <= 128    ? 4
                             : samples <= 1024 ? 32
                                               : 512,
          .batch_panels = Machine::room_for((samples + warp_size - 1) / warp_size)};
}

int metal_tile_panels(const Schedule& schedule) {
  int panels = schedule.tile_panels;
  for (const Launch& launch : schedule.launches) {
    while (panels > 1 && launch.flops * panels * warp_size > most_metal_work) panels /= 2;
  }
  return panels;
}

void refuse_host_calls(const Schedule& schedule) {
  if (const HostCall* call = schedule.first_host_call()) {
    fail("{} is a user's own layer, which runs on Device::cpu only", call->name);
  }
}

GpuSource make_source(const Plan& plan, const Schedule& schedule, Device device, int real_bytes) {
  refuse_host_calls(schedule);
  SourceWriter writer(plan, schedule, device, real_bytes);
  GpuSource source;
  for (const Launch& launch : schedule.launches) {
    const std::size_t number = source.launches.size();
    const auto* kernel = std::get_if<KernelCall>(&launch.call);
    source.launches.push_back(kernel != nullptr
                                  ? writer.launch(number, *kernel)
                                  : writer.launch(number, std::get<FunctionCall>(launch.call)));
    source.launches.back().work = tile_work(schedule, launch);
  }
  source.before_launches.push_back(writer.entry("load_inputs", writer.warps_for(schedule.inputs),
                                                load_call("inputs", schedule.inputs)));
  if (schedule.targets.size > 0) {
    std::string body = load_call("targets", schedule.targets);
    if (schedule.sample_weight.size > 0) {
      body += "\n  if (current_tile<L>(memory).settings.weighted != 0) " +
              load_call("weights", schedule.sample_weight);
    }
    source.before_launches.push_back(
        writer.entry("load_targets", writer.warps_for(schedule.targets), body));
  }
  if (const Features result = schedule.result; result.size > 0) {
    source.after_launches.push_back(writer.entry(
        "store_rows", writer.warps_for(result),
        fmt::format("store_rows<L>(memory, {}, {}, warp);", result.first, result.size)));
  }
  if (schedule.totals.size > 0) {
    source.after_launches.push_back(
        writer.entry("collect_totals", divide_up(schedule.tile_panels, warp_size),
                     fmt::format("collect_totals<L>(memory, {}, warp);", schedule.totals.first)));
  }
  source.after_launches.push_back(writer.queue_entry("next_tile", 1));
  if (schedule.needs_whole_batch()) source.keep_statistics = writer.statistics_entry();
  source.add_tile_gradient = writer.queue_entry(
      "add_tile_gradient", divide_up(static_cast<int>(plan.parameter_count), warp_size));
  for (const std::string_view name : update_entries) writer.queue_entry(name, 1);
  source.text = writer.take_text();
  return source;
}

std::vector<Dispatch> GpuSource::tile_dispatches() const {
  std::vector<Dispatch> all = before_launches;
  all.insert(all.end(), launches.begin(), launches.end());
  all.insert(all.end(), after_launches.begin(), after_launches.end());
  return all;
}

std::vector<Dispatch> GpuSource::update_dispatches(int chunk_count) const {
  std::vector all{dispatch_of(update_entries[0], chunk_count), dispatch_of(update_entries[1], 1),
                  dispatch_of(update_entries[2], chunk_count)};
  if (keep_statistics) all.push_back(*keep_statistics);
  return all;
}

}  // namespace kinglet::detail
