#include <algorithm>
#include <bit>

#include "src/runtime/gpu/source.hpp"

namespace kinglet::detail {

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

Machine gpu_machine(const Plan& plan, int real_bytes, std::size_t samples) {
  constexpr double large_flops = 4e6;
  Machine machine = gpu_machine(real_bytes, samples);
  double flops = 0;
  for (const Operation& operation : plan.graph.operations) flops += flops_of(operation);
  if (flops >= large_flops && machine.batch_panels <= 2) machine.gpu_tile_panels = 2;
  return machine;
}

int metal_tile_panels(const Schedule& schedule) {
  double stage = 0;
  double heaviest = 0;
  for (const Launch& launch : schedule.launches) {
    if (launch.frequency != Frequency::each_tile) continue;
    stage = launch.flops + (launch.joins_stage || schedule.is_fused ? stage : 0);
    heaviest = std::max(heaviest, stage);
  }
  int panels = schedule.tile_panels;
  while (panels > 1 && heaviest * panels * warp_size > most_metal_work) panels /= 2;
  return panels;
}

std::size_t gpu_chunk_size(std::size_t parameter_count) {
  return std::clamp<std::size_t>(std::bit_ceil(parameter_count / 512), warp_size, 256);
}

int panel_warps(const Schedule& schedule) {
  // With half the warps, a large GPU holds the blocks of a whole tile at once.
  constexpr int many_panels = 512;
  constexpr double few_flops = 1 << 14;
  double flops = 0;
  for (const Launch& launch : schedule.launches) flops += launch.flops;
  return Machine::panel_warps / (schedule.tile_panels >= many_panels && flops < few_flops ? 2 : 1);
}

int own_values(const Plan& plan, const Schedule& schedule) {
  return schedule.is_fused && schedule.gives_gradient
             ? static_cast<int>(plan.parameter_count) + schedule.scratch_values
             : 0;
}

}  // namespace kinglet::detail
