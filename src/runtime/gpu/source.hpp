#pragma once

#include <cstddef>
#include <kinglet/device.hpp>
#include <optional>
#include <string>
#include <vector>

#include "src/runtime/gpu/driver.hpp"
#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

// For batches of `samples`. There are few tile sizes, since each has a program of its own.
Machine gpu_machine(int real_bytes, std::size_t samples);

// The most panels of that schedule's tile at which each launch fits a Metal command buffer.
int metal_tile_panels(const Schedule& schedule);

// A schedule as a program: the text of kernels/, then one entry for each launch, with its sizes as
// constants and its traced function written out.
struct GpuSource {
  std::string text;
  std::vector<Dispatch> launches;  // one for each of the schedule's

  // The entries of kernels/tile/queue_tiles.h that go around those.
  std::vector<Dispatch> before_launches;
  std::vector<Dispatch> after_launches;
  Dispatch add_tile_gradient;
  std::optional<Dispatch> keep_statistics;

  [[nodiscard]] std::vector<Dispatch> tile_dispatches() const;
  // The entries of kernels/tile/queue_steps.h.
  [[nodiscard]] std::vector<Dispatch> update_dispatches(int chunk_count) const;
};

// Throws if the schedule holds a user's own layer, as make_source does.
void refuse_host_calls(const Schedule& schedule);

GpuSource make_source(const Plan& plan, const Schedule& schedule, Device device, int real_bytes);

// Statements that compute `call` for one `feature` of the panel `tile`.
std::string function_source(const FunctionCall& call, int real_bytes);

}  // namespace kinglet::detail
