#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

constexpr int divide_up(int count, int each) { return count / each + (count % each != 0 ? 1 : 0); }

// The items of an element-wise kernel.
constexpr Item elementwise_grid(int size) { return {divide_up(size, features_per_item), 1, 1}; }

// What one operation hands to the next. Its gradient is written over it, while its cache lines are
// still warm, so an operation that needs its input reads it before it writes that gradient.
struct Value {
  int first = 0;
  int size = 0;
  // If an activation has been applied to it, the gradient goes through that activation's gate.
  EpilogueId gate = EpilogueId::Plain;
  int gate_extra = 0;

  // From one channel to the next: more than the image's area if its planes are spaced.
  [[nodiscard]] int pitch(Image image) const { return size / image.channels; }
  [[nodiscard]] Output output() const { return {first, 0}; }
  [[nodiscard]] Output gated_output() const { return {first, gate_extra}; }
};

// A Residual whose layers are being scheduled: the features of its input and of its result.
struct Skip {
  int source = 0;
  int sum = 0;
};

// Builds a Schedule. Each operation takes memory and launches its forward pass, and leaves a
// function that launches its backward pass; those run last to first, once the layout is fixed.
class Scheduler {
 public:
  Scheduler(const Machine& machine, Purpose purpose, int input_size);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] bool training() const { return purpose_ == Purpose::training; }
  [[nodiscard]] Schedule& schedule() { return schedule_; }

  // What the last operation wrote.
  [[nodiscard]] Value& current() { return current_; }
  // Takes memory for the next operation's result, which becomes current().
  Value advance(int size);
  Value advance(Image image) { return advance(image.channels * (image.plane.area() + spacing_)); }
  // Innermost last.
  [[nodiscard]] std::vector<Skip>& open_skips() { return open_skips_; }

  int take_features(int count);
  int take_masks(long long count);
  int take_packed(long long values);
  void need_scratch(int values);
  // Where the next table will stand, for tables that point into themselves.
  [[nodiscard]] int next_table() const { return static_cast<int>(schedule_.tables.size()); }
  int add_table(std::span<const int> entries);
  int add_constants(std::span<const double> values);

  // `spacing` is the features that the operation leaves free after each plane of its result.
  void begin(int layer, Pass pass, int spacing = 0);
  // From here on, the backward pass is needed even when the input's gradient is not.
  void note_parameters() { after_parameters_ = true; }
  void on_backward(std::function<void()> launch_backward);

  // The result is valid until the next launch.
  template <class Kernel>
  KernelCall& launch(const Kernel& kernel, Item grid, EpilogueId finish = EpilogueId::Plain,
                     double flops = 0) {
    KernelCall call{id_of(kernel), finish, std::vector<int>(sizeof(kernel) / sizeof(int)), grid,
                    Kernel::per_panel != 0};
    std::memcpy(call.arguments.data(), &kernel, sizeof(kernel));
    const double items = 1.0 * grid.x * grid.y * grid.z;
    Launch& added = add({std::move(call), pass_, layer_, flops}, items);
    last_can_finish_ = Kernel::has_epilogue != 0 && finish == EpilogueId::Plain;
    return std::get<KernelCall>(added.call);
  }
  void launch_packing(const kernels::PackWeights& kernel, Item grid);
  void launch(FunctionCall call);
  void launch(HostCall call);
  // Launches within `launch_all` count as Pass::parameter_gradient.
  void for_parameters(const std::function<void()>& launch_all);

  // Applies an Epilogue to current(): in the kernel that wrote it, if that can.
  void finish_current(EpilogueId finish, int extra);

  // Fixes the layout and adds the backward pass.
  Schedule complete(std::size_t parameter_count) &&;

 private:
  struct Backward {
    std::function<void()> launch;
    int layer;
    Pass pass;
    Value result;
  };

  Launch& add(Launch launch, double items);

  Machine machine_;
  Purpose purpose_;
  Schedule schedule_;
  Value current_;
  std::vector<Skip> open_skips_;
  std::vector<Backward> backward_;
  int features_ = 0;
  int masks_ = 0;
  int layer_ = 0;
  int spacing_ = 0;
  Pass pass_ = Pass::forward;
  bool after_parameters_ = false;
  bool last_can_finish_ = false;
};

// One for each kind of operation and of loss.
void lower(Scheduler& scheduler, const LinearOperation& operation);
void lower(Scheduler& scheduler, const PadOperation& operation);
void lower(Scheduler& scheduler, const MaxPoolOperation& operation);
void lower(Scheduler& scheduler, const AvgPoolOperation& operation);
void lower(Scheduler& scheduler, const PermuteOperation& operation);
void lower(Scheduler& scheduler, const DropoutOperation& operation);
void lower(Scheduler& scheduler, const SoftmaxOperation& operation);
void lower(Scheduler& scheduler, const LayerNormOperation& operation);
void lower(Scheduler& scheduler, const NormalizeOperation& operation);
void lower(Scheduler& scheduler, const ForkOperation& operation);
void lower(Scheduler& scheduler, const JoinOperation& operation);
void lower(Scheduler& scheduler, const CustomOperation& operation);
void lower(Scheduler& scheduler, const ActivationOperation& operation);
void lower_loss(Scheduler& scheduler, const std::optional<LossPlan>& loss);

}  // namespace kinglet::detail
