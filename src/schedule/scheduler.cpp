#include "src/schedule/scheduler.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

// Kernels address a tile and the tables with int.
int fit_int(long long count, std::string_view what) {
  constexpr int most = std::numeric_limits<int>::max() / 2;
  if (count > most) {
    fail("the network is too large: it needs {} {}, and the limit is {}", count, what, most);
  }
  return static_cast<int>(count);
}

// More samples in a tile mean fewer passes over the gradient buffer, and fewer sums over lanes. So
// a tile may take half of a small L2 cache, or more if the parameters have left that cache anyway.
// A GPU, and threads that share a tile, need it larger than any cache.
int choose_tile_panels(const Machine& machine, int panel_values, std::size_t parameter_count) {
  constexpr int most_cpu_samples = 256;
  const std::size_t bytes = machine.is_gpu         ? 256 << 20
                            : machine.shares_tiles ? 32 << 20
                                                   : std::size_t(machine.l2_bytes() / 2);
  const std::size_t values = std::max(bytes / std::size_t(machine.real_bytes), 2 * parameter_count);
  int panels = machine.is_gpu ? machine.gpu_tile_panels : most_cpu_samples / machine.panel_width();
  while (panels > 1 && std::size_t(panels) * std::size_t(panel_values) > values) panels /= 2;
  return panels;
}

// Sums over samples read the same features of every panel. Steps of about the golden ratio of a
// cache way spread those most evenly over its sets; the features that this adds are never touched.
int padded_features(const Machine& machine, int features) {
  if (machine.is_gpu) return features | 1;
  const int way = machine.features_in_cache_way();
  const int step = (way * 3 / 8) | 1;
  return features + ((step - features) % way + way) % way;
}

}  // namespace

Scheduler::Scheduler(const Machine& machine, Purpose purpose, int input_size)
    : machine_(machine), purpose_(purpose) {
  schedule_.inputs = {advance(input_size).first, input_size};
  schedule_.input_gradient = schedule_.inputs;
}

Value Scheduler::advance(int size) {
  current_ = Value{.first = take_features(size), .size = size};
  return current_;
}

int Scheduler::take_features(int count) {
  fit_int((0LL + features_ + count) * machine_.panel_width(), "values for one panel of samples");
  return std::exchange(features_, features_ + count);
}

int Scheduler::take_masks(long long count) {
  fit_int((masks_ + count) * machine_.vectors * machine_.mask_bytes, "bytes of masks");
  return std::exchange(masks_, static_cast<int>(masks_ + count));
}

int Scheduler::take_packed(long long values) {
  return std::exchange(schedule_.packed_values,
                       fit_int(schedule_.packed_values + values, "packed weights"));
}

void Scheduler::need_scratch(int values) {
  schedule_.scratch_values = std::max(schedule_.scratch_values, values);
}

int Scheduler::add_table(std::span<const int> entries) {
  const int start = next_table();
  fit_int(start + std::ssize(entries), "table entries");
  schedule_.tables.insert(schedule_.tables.end(), entries.begin(), entries.end());
  return start;
}

int Scheduler::add_constants(std::span<const double> values) {
  const int start = fit_int(std::ssize(schedule_.constants), "constants");
  schedule_.constants.insert(schedule_.constants.end(), values.begin(), values.end());
  return start;
}

void Scheduler::begin(int layer, Pass pass, int spacing) {
  layer_ = layer;
  spacing_ = spacing;
  pass_ = pass;
}

void Scheduler::on_backward(std::function<void()> launch_backward) {
  if (!training()) return;
  backward_.push_back({std::move(launch_backward), layer_,
                       after_parameters_ ? Pass::output_gradient : Pass::input_gradient, current_});
}

Launch& Scheduler::add(Launch launch, double items) {
  // In floating-point operations that would take as long.
  constexpr double work_per_item = 24;
  constexpr double work_per_value = 8;
  launch.work = std::max({launch.flops, work_per_item * items, work_per_value * current_.size});
  last_can_finish_ = false;
  return schedule_.launches.emplace_back(std::move(launch));
}

void Scheduler::launch_packing(const kernels::PackWeights& kernel, Item grid) {
  constexpr double work_per_weight = 24;
  launch(kernel, grid);
  Launch& added = schedule_.launches.back();
  added.packed_end = schedule_.packed_values;
  added.work = work_per_weight * kernel.to.group_stride * grid.z;
}

void Scheduler::launch(FunctionCall call) {
  const double operations = static_cast<double>(call.function.nodes.size()) * call.size;
  add({std::move(call), pass_, layer_}, operations / 4);
}

void Scheduler::launch(HostCall call) { add({std::move(call), pass_, layer_}, 0); }

void Scheduler::for_parameters(const std::function<void()>& launch_all) {
  const Pass pass = std::exchange(pass_, Pass::parameter_gradient);
  launch_all();
  pass_ = pass;
}

void Scheduler::finish_current(EpilogueId finish, int extra) {
  if (!last_can_finish_) {
    launch(kernels::Copy{current_.output(), current_.first, current_.size},
           elementwise_grid(current_.size));
  }
  // A kernel that has_epilogue has its Output first.
  auto& call = std::get<KernelCall>(schedule_.launches.back().call);
  const Output output{current_.first, extra};
  std::memcpy(call.arguments.data(), &output, sizeof(output));
  call.epilogue = finish;
  last_can_finish_ = false;
}

Schedule Scheduler::complete(std::size_t parameter_count) && {
  schedule_.panel_values = padded_features(machine_, features_) * machine_.panel_width();
  schedule_.panel_mask_bytes = masks_ * machine_.vectors * machine_.mask_bytes;
  schedule_.tile_panels =
      choose_tile_panels(machine_, features_ * machine_.panel_width(), parameter_count);
  fit_int(1LL * schedule_.tile_panels * schedule_.panel_values, "values for one tile of samples");
  for (auto backward = backward_.rbegin(); backward != backward_.rend(); ++backward) {
    begin(backward->layer, backward->pass);
    current_ = backward->result;
    backward->launch();
  }
  return std::move(schedule_);
}

}  // namespace kinglet::detail
