#pragma once

#include <cstddef>
#include <kinglet/device.hpp>
#include <string>
#include <vector>

#include "src/runtime/gpu/driver.hpp"
#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

// For batches of `samples`. There are few tile sizes, since each has a program of its own.
Machine gpu_machine(int real_bytes, std::size_t samples);
// One more, for a network that is too large to compute spare panels.
Machine gpu_machine(const Plan& plan, int real_bytes, std::size_t samples);

// The most panels of that schedule's tile at which each launch fits a Metal command buffer.
int metal_tile_panels(const Schedule& schedule);

// The parameters for each warp of an update.
std::size_t gpu_chunk_size(std::size_t parameter_count);

// Of a block that has a panel to itself.
int panel_warps(const Schedule& schedule);

// Of the scratch, for each panel of a fused schedule.
int own_values(const Plan& plan, const Schedule& schedule);

// A schedule as a program: the text of kernels/, then its entries, with sizes as constants and
// traced functions written out.
struct GpuSource {
  std::string text;
  std::vector<Dispatch> tile;
  int statistics_warps = 0;

  // For each of `tile`: its products' share of the operations, and the warps that have a part in
  // those when the tile is full.
  struct Products {
    double flops = 0;
    int warps = 0;
  };
  std::vector<Products> products;

  // The entries of kernels/gpu/queue_steps.h.
  [[nodiscard]] std::vector<Dispatch> update_dispatches(int chunk_count) const;
};

// Throws if the schedule holds a user's own layer, as make_source does.
void refuse_host_calls(const Schedule& schedule);

GpuSource make_source(const Plan& plan, const Schedule& schedule, Device device, int real_bytes);

// Statements that compute `call` for one `feature` of the panel `tile`.
std::string function_source(const FunctionCall& call, int real_bytes);

}  // namespace kinglet::detail
