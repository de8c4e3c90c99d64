#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "src/schedule/memory.hpp"
#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

inline void append(std::vector<int>& table, std::initializer_list<int> entries) {
  for (const int entry : entries) table.push_back(entry);
}

// Turns operations into launches, once their values have places and the tile has its size.
class Emitter {
 public:
  Emitter(const Machine& machine, const Graph& graph, const MemoryPlan& memory, Schedule& schedule)
      : machine_(machine), graph_(graph), memory_(memory), schedule_(schedule) {}

  void emit(const Operation& operation);

  // The rest is for the function of each primitive, and speaks of the operation that is emitted.

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Operation& operation() const { return *operation_; }
  [[nodiscard]] Schedule& schedule() { return schedule_; }

  [[nodiscard]] Features input(int index = 0) const {
    return memory_.at(operation_->inputs[index]);
  }
  [[nodiscard]] Features output(int index = 0) const {
    return memory_.at(operation_->outputs[index]);
  }
  // The first output, with the place of what its epilogue reads or writes.
  [[nodiscard]] Output result() const;

  int take_packed(long long values);
  void need_scratch(int values);
  // On a GPU, the launches from now on get a scratch that no earlier one has.
  void start_scratch(int values);
  // Where the next table will stand, for tables that point into themselves.
  [[nodiscard]] int next_table() const { return static_cast<int>(schedule_.tables.size()); }
  int add_table(std::span<const int> entries);
  int add_constants(std::initializer_list<double> values);

  // A kernel that has an epilogue gets the operation's. The result is valid until the next launch.
  template <class Kernel>
  KernelCall& launch(const Kernel& kernel, Item grid, double flops = 0) {
    return launch(
        {id_of(kernel), Kernel::has_epilogue != 0 ? operation_->epilogue : EpilogueId::Plain,
         fields_of(kernel), grid, Kernel::per_panel != 0},
        flops);
  }
  // A kernel of kernels/gpu/, whose items span the tile.
  template <class Layout>
  KernelCall& launch_on_gpu(const std::string& type, const Layout& layout, Item grid,
                            double flops = 0) {
    return launch({.epilogue = operation_->epilogue,
                   .arguments = fields_of(layout),
                   .grid = grid,
                   .per_panel = false,
                   .gpu_kernel = type},
                  flops);
  }
  template <class Kernel>
  void launch_once(const Kernel& kernel, Item grid, Frequency frequency, double weights) {
    constexpr double work_per_weight = 24;
    launch(kernel, grid);
    schedule_.launches.back().frequency = frequency;
    schedule_.launches.back().work = work_per_weight * weights;
  }
  void launch(FunctionCall call);
  void launch(HostCall call);

 private:
  template <class Kernel>
  static std::vector<int> fields_of(const Kernel& kernel) {
    std::vector<int> fields(sizeof(kernel) / sizeof(int));
    std::memcpy(fields.data(), &kernel, sizeof(kernel));
    return fields;
  }
  KernelCall& launch(KernelCall call, double flops);
  Launch& add(Call call, double items, double flops = 0);

  const Machine& machine_;
  const Graph& graph_;
  const MemoryPlan& memory_;
  Schedule& schedule_;
  const Operation* operation_ = nullptr;
  int first_scratch_ = 0;
};

// Whether the kernel that writes the operation's first output has an epilogue.
bool takes_epilogue(const Operation& operation, const Machine& machine);

void emit(Emitter& to, const op::Linear& linear);
void emit(Emitter& to, const op::LinearTranspose& transpose);
void emit(Emitter& to, const op::WeightSum& sum);
void emit(Emitter& to, const op::WinogradInput& input);
void emit(Emitter& to, const op::WinogradOutput& output);
void emit(Emitter& to, const op::WinogradSum& sum);
void emit(Emitter& to, const op::BatchSum& sum);
void emit(Emitter& to, const op::ZeroGradient& zeros);

void emit(Emitter& to, const op::Map& map);
void emit(Emitter& to, const op::Sum& sum);
void emit(Emitter& to, const op::Copy& copy);
void emit(Emitter& to, const op::LeakyRectify& leaky);
void emit(Emitter& to, const op::CappedRectify& capped);
void emit(Emitter& to, const op::RandomMask& mask);
void emit(Emitter& to, const op::ScaleByBits& scale);
void emit(Emitter& to, const op::ScaleChannels& scale);
void emit(Emitter& to, const op::Parameters& parameters);
void emit(Emitter& to, const op::Constants& constants);
void emit(Emitter& to, const op::RandomFractions& fractions);
void emit(Emitter& to, const op::Detach& detach);

void emit(Emitter& to, const op::Move& move);
void emit(Emitter& to, const op::Concat& concat);
void emit(Emitter& to, const op::Halo& halo);
void emit(Emitter& to, const op::JoinStrips& join);
void emit(Emitter& to, const op::WindowMax& pool);
void emit(Emitter& to, const op::WindowMaxGradient& pool);
void emit(Emitter& to, const op::WindowSum& sum);

void emit(Emitter& to, const op::Softmax& softmax);
void emit(Emitter& to, const op::SoftmaxGradient& gradient);
void emit(Emitter& to, const op::LayerNorm& norm);
void emit(Emitter& to, const op::LayerNormGradient& gradient);
void emit(Emitter& to, const op::LayerNormSum& sum);
void emit(Emitter& to, const op::BatchNorm& norm);
void emit(Emitter& to, const op::BatchNormShares& shares);
void emit(Emitter& to, const op::BatchNormGradient& gradient);

void emit(Emitter& to, const op::Scan& scan);
void emit(Emitter& to, const op::ScanGradient& gradient);
void emit(Emitter& to, const op::ScanInputGradient& gradient);
void emit(Emitter& to, const op::ScanWeightSum& sum);

void emit(Emitter& to, const op::Host& host);
void emit(Emitter& to, const op::HostGradient& gradient);

void emit(Emitter& to, const op::CrossEntropyTerms& terms);
void emit(Emitter& to, const op::SumLoss& sum);
void emit(Emitter& to, const op::ScaleGradient& scale);
void emit(Emitter& to, const op::SquaredError& error);

}  // namespace kinglet::detail
