#include "src/runtime/gpu/entry_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/runtime/gpu/kernel_text.hpp"
#include "src/runtime/gpu/queue_records.hpp"

namespace kinglet::detail {

EntryWriter::EntryWriter(const Plan& plan, const Schedule& schedule, Device device, int real_bytes)
    : is_cuda_(device == Device::cuda),
      tile_panels_(schedule.tile_panels),
      own_values_(own_values(plan, schedule)),
      text_(kernel_text(device)),
      sizes_(fmt::format("{}, {}, {}, {}, {}", schedule.tile_panels, schedule.panel_values,
                         schedule.panel_mask_bytes, plan.parameter_count, plan.stored_count())) {
  int index = 0;
  const auto add_argument = [&](std::string_view type, std::string_view name) {
    if (index > 0) parameters_ += ", ";
    parameters_ += is_cuda_ ? fmt::format("{}* {}", type, name)
                            : fmt::format("device {}* {} [[buffer({})]]", type, name, index);
    buffers_ += fmt::format("{}, ", name);
    ++index;
  };
#define KINGLET_ARGUMENT(type, name) add_argument(#type, #name);
  KINGLET_GPU_BUFFERS(KINGLET_ARGUMENT)
#undef KINGLET_ARGUMENT
  text_ += fmt::format("\nusing Real = {};\nusing L = GpuLanes<Real>;\n",
                       real_bytes == sizeof(float) ? "float" : "double");
}

Dispatch EntryWriter::dispatch_of(std::string_view name, int warps) {
  return {fmt::format("run_{}", name), std::max(1, divide_up(warps, warps_per_block))};
}

Dispatch EntryWriter::add(std::string_view name, std::span<const EntryPart> parts,
                          std::string_view counter) {
  std::string body;
  int warps = 0;
  for (const EntryPart& part : parts) {
    body += fmt::format(
        "  if (L::warp() < {}) {{\n    const int warp = L::warp() - {};\n    {}\n    return;\n  "
        "}}\n",
        warps + part.warps, warps, part.statements);
    warps += part.warps;
  }
  Dispatch dispatch = dispatch_of(name, warps);
  write(dispatch, counter, body);
  return dispatch;
}

Dispatch EntryWriter::add_for_panels(std::string_view name, int warps,
                                     std::string_view statements) {
  Dispatch dispatch = dispatch_of(name, 1);
  dispatch.blocks = tile_panels_;
  dispatch.block_warps = warps;
  write(dispatch, "tile",
        fmt::format("  const Tile<Real> tile = panel_of_block<L>(memory, {});\n"
                    "  if (tile.settings.samples <= 0) return;\n{}",
                    own_values_, statements));
  return dispatch;
}

void EntryWriter::add_open(std::string_view name, std::string_view statements) {
  write(dispatch_of(name, 1), "tile",
        fmt::format("  const int warp = L::warp();\n  {}\n", statements));
}

void EntryWriter::write(const Dispatch& dispatch, std::string_view counter, std::string_view body) {
  // That leaves a thread 168 registers or more. Left alone, ptxas spills to use fewer.
  constexpr int resident_warps = 12;
  const std::string kind =
      is_cuda_
          ? fmt::format(R"(extern "C" __global__ void __launch_bounds__({}, {}))",
                        dispatch.block_warps * warp_size, resident_warps / dispatch.block_warps)
          : "kernel void";
  text_ +=
      fmt::format("\n{} {}({}) {{\n  const GpuMemory<Real> memory = {{{}queue->{}, {}}};\n{}}}\n",
                  kind, dispatch.entry, parameters_, buffers_, counter, sizes_, body);
}

}  // namespace kinglet::detail
