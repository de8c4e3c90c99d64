#include "src/runtime/gpu/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "src/base/fail.hpp"
#include "src/runtime/gpu/entry_writer.hpp"
#include "src/runtime/gpu/queue_records.hpp"
#include "src/schedule/stages.hpp"

namespace kinglet::detail {
namespace {

// A launch of the schedule, in the words of kernels/gpu/items.h.
struct WrittenLaunch {
  const Launch* launch;
  std::string name;
  std::string_view epilogue;
  std::string arguments;  // the kernel, and its Items
  int items;
  bool per_panel;
};

using Stage = std::vector<WrittenLaunch>;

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
      : plan_(plan),
        schedule_(schedule),
        real_bytes_(real_bytes),
        panel_warps_(panel_warps(schedule)),
        entries_(plan, schedule, device, real_bytes) {}

  GpuSource run() && {
    Stage before;
    Stage after;
    std::vector<Stage> stages;
    for (const Launch& launch : schedule_.launches) {
      const Frequency when = launch.frequency;
      if (when == Frequency::each_tile && !launch.joins_stage) stages.emplace_back();
      Stage& stage = when == Frequency::each_tile      ? stages.back()
                     : when == Frequency::before_tiles ? before
                                                       : after;
      stage.push_back(written(launch));
    }
    begin_tile(before);
    for (auto first = stages.begin(); first != stages.end();) {
      const auto limit = first + std::min<std::ptrdiff_t>(stages.end() - first, most_joined_stages);
      const auto end =
          std::find_if_not(first, limit, [&](const Stage& stage) { return suits_block(stage); });
      if (end - first > 1 || (end != first && needs_block(*first))) {
        add_in_blocks({first, end});
        first = end;
      } else {
        add_in_grid(*first++);
      }
    }
    end_tile(after);
    end_step();
    source_.text = entries_.take_text();
    return std::move(source_);
  }

 private:
  WrittenLaunch written(const Launch& launch) {
    const auto* kernel = std::get_if<KernelCall>(&launch.call);
    const KernelCall call =
        kernel != nullptr ? *kernel : declared(std::get<FunctionCall>(launch.call));
    const std::string type = call.gpu_kernel.empty()
                                 ? std::string(kernel_names[static_cast<std::size_t>(call.kernel)])
                                 : call.gpu_kernel;
    const Item grid = call.grid;
    return {&launch,
            type.substr(0, type.find('<')),
            epilogue_names[static_cast<std::size_t>(call.epilogue)],
            fmt::format("{}{{{}}}, Items{{{{{}, {}, {}}}, {:d}, {}, {:d}}}", type,
                        fmt::join(call.arguments, ", "), grid.x, grid.y, grid.z, call.per_panel,
                        call.first_scratch, launch.accumulates),
            grid.x * grid.y * grid.z,
            call.per_panel};
  }

  // A traced function as a kernel. A small one still has an item for each warp of a block.
  KernelCall declared(const FunctionCall& call) {
    const std::string name = fmt::format("Traced{}", functions_++);
    const int each = std::min<int>(features_per_item, divide_up(call.size, panel_warps_));
    entries_.declare(fmt::format(R"(
struct {0} {{
  int size;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run({0} self, Tile<typename L::Real> tile, Item item) {{
    const int end = smaller((item.x + 1) * {2}, self.size);
    KINGLET_GPU_UNROLL(1)
    for (int feature = item.x * {2}; feature < end; ++feature) {{
{1}    }}
  }}
}};
)",
                                 name, function_source(call, real_bytes_), each));
    return {
        .arguments = {call.size}, .grid = {divide_up(call.size, each), 1, 1}, .gpu_kernel = name};
  }

  [[nodiscard]] bool needs_block(const Stage& stage) const {
    return schedule_.is_fused || takes_whole_block(*stage.front().launch);
  }

  [[nodiscard]] bool suits_block(const Stage& stage) const {
    return needs_block(stage) || std::ranges::all_of(stage, [](const WrittenLaunch& each) {
             return each.per_panel && each.launch->work <= Machine::most_light_work;
           });
  }

  [[nodiscard]] EntryPart in_grid(const WrittenLaunch& each) const {
    return {each.items * (each.per_panel ? schedule_.tile_panels : 1),
            fmt::format("run_in_grid<L, {}>(memory, {}, warp);", each.epilogue, each.arguments)};
  }

  void add_in_grid(const Stage& stage) {
    std::vector<EntryPart> parts;
    int warps = 0;
    for (const WrittenLaunch& each : stage) {
      parts.push_back(in_grid(each));
      if (each.launch->flops > 0) warps += parts.back().warps;
    }
    note(entries_.add(numbered(stage.front().name), parts), {&stage, 1}, warps);
  }

  void add_in_blocks(std::span<const Stage> stages) {
    std::string body;
    int widest = 0;
    for (const Stage& stage : stages) {
      if (!body.empty()) body += "  KINGLET_BARRIER();\n";
      int items = 0;
      for (const WrittenLaunch& each : stage) {
        const bool is_shared = takes_whole_block(*each.launch);
        body += is_shared ? fmt::format("  run_item<L, Plain>(tile, {}, 0);\n", each.arguments)
                          : fmt::format("  run_in_block<L, {}, {}>(tile, {}, {});\n", each.epilogue,
                                        panel_warps_, each.arguments, items % panel_warps_);
        items += is_shared ? panel_warps_ : each.items;
        if (each.launch->flops > 0) widest = std::max(widest, items);
      }
    }
    note(entries_.add_for_panels(numbered("panels"), panel_warps_, body), stages,
         std::min(widest, panel_warps_) * schedule_.tile_panels);
  }

  [[nodiscard]] std::string numbered(std::string_view name) const {
    return fmt::format("{}_{}", source_.tile.size(), name);
  }

  void note(Dispatch dispatch, std::span<const Stage> stages = {}, int product_warps = 0) {
    GpuSource::Products products{0, product_warps};
    for (const Stage& stage : stages) {
      for (const WrittenLaunch& each : stage) {
        dispatch.work += tile_work(schedule_, *each.launch);
        products.flops += each.launch->flops;
      }
    }
    source_.tile.push_back(std::move(dispatch));
    source_.products.push_back(products);
  }

  [[nodiscard]] EntryPart rows_part(std::string_view call, Features features) const {
    return {elementwise_grid(features.size).x * schedule_.tile_panels,
            fmt::format("{}, {}, {}, warp);", call, features.first, features.size)};
  }

  void begin_tile(const Stage& packing) {
    std::vector<EntryPart> parts{
        {1, "if (warp + L::lane(0) == 0) memory.queue->tile = memory.record;"},
        rows_part("load_rows<L>(memory, memory.inputs", schedule_.inputs)};
    if (schedule_.targets.size > 0)
      parts.push_back(rows_part("load_rows<L>(memory, memory.targets", schedule_.targets));
    if (schedule_.targets.size > 0 && schedule_.sample_weight.size > 0) {
      parts.push_back(rows_part(
          "if (current_tile<L>(memory).settings.weighted != 0) load_rows<L>(memory, memory.weights",
          schedule_.sample_weight));
    }
    for (const WrittenLaunch& each : packing) parts.push_back(in_grid(each));
    note(entries_.add("begin_tile", parts, "next"));
  }

  void end_tile(const Stage& split_sums) {
    std::vector<EntryPart> parts{
        {1, "if (warp + L::lane(0) == 0) memory.queue->next = memory.record + 1;"}};
    if (schedule_.result.size > 0)
      parts.push_back(rows_part("store_rows<L>(memory", schedule_.result));
    if (schedule_.totals.size > 0) {
      parts.push_back(
          {divide_up(schedule_.tile_panels, warp_size),
           fmt::format("collect_totals<L>(memory, {}, warp);", schedule_.totals.first)});
    }
    if (schedule_.gives_gradient && plan_.parameter_count > 0) {
      std::string sums =
          "const int index = warp * L::lanes + L::lane(0);\n"
          "    if (index >= memory.parameter_count) return;\n";
      if (schedule_.is_fused)
        sums +=
            fmt::format("    sum_panels<L>(memory, {}, index);\n", own_values(plan_, schedule_));
      for (const WrittenLaunch& each : split_sums)
        sums += fmt::format("    sum_splits<L>(memory, {}, index);\n", each.arguments);
      parts.push_back({divide_up(static_cast<int>(plan_.parameter_count), warp_size),
                       sums + "    add_tile_gradient<L>(memory, index);"});
    }
    note(entries_.add("end_tile", parts));
  }

  void end_step() {
    if (!schedule_.gives_gradient) return;
    std::string update = "if (!update_chunks<L>(memory, warp)) return;";
    for (const auto [first, count] : schedule_.statistics) {
      update += fmt::format("\n  keep_statistics<L>(memory, {}, {}, warp);", first, count);
      source_.statistics_warps = std::max(source_.statistics_warps, divide_up(count, warp_size));
    }
    entries_.add_open("measure_chunks", "measure_chunks<L>(memory, warp);");
    entries_.add_open("sum_chunks",
                      "Real sums[2];\n  if (warp == 0) sum_chunks<L>(memory, warp, sums);");
    entries_.add_open("update_chunks", update);
  }

  const Plan& plan_;
  const Schedule& schedule_;
  int real_bytes_;
  int panel_warps_;
  EntryWriter entries_;
  int functions_ = 0;
  GpuSource source_;
};

}  // namespace

void refuse_host_calls(const Schedule& schedule) {
  if (const HostCall* call = schedule.first_host_call()) {
    fail("{} is a user's own layer, which runs on Device::cpu only", call->name);
  }
}

GpuSource make_source(const Plan& plan, const Schedule& schedule, Device device, int real_bytes) {
  refuse_host_calls(schedule);
  return SourceWriter(plan, schedule, device, real_bytes).run();
}

std::vector<Dispatch> GpuSource::update_dispatches(int chunk_count) const {
  std::vector all{EntryWriter::dispatch_of("measure_chunks", chunk_count)};
  if (chunk_count > kernels::most_chunks_for_each_warp)
    all.push_back(EntryWriter::dispatch_of("sum_chunks", 1));
  all.push_back(EntryWriter::dispatch_of("update_chunks", std::max(chunk_count, statistics_warps)));
  return all;
}

}  // namespace kinglet::detail
