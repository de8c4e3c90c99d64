#include "src/schedule/emitter.hpp"

#include <algorithm>
#include <utility>

#include "src/graph/too_large.hpp"
#include "src/schedule/linear.hpp"

namespace kinglet::detail {

bool takes_epilogue(const Operation& operation, const Machine& machine) {
  if (const auto* input = operation.as<op::WinogradInput>()) return input->transposed;
  if (const auto* output = operation.as<op::WinogradOutput>()) return !output->transposed;
  if (const auto* transpose = operation.as<op::LinearTranspose>()) {
    return !scattering_pays(machine, transpose->linear);
  }
  return operation.is<op::Linear, op::Sum, op::Move, op::Halo, op::WindowMax, op::WindowMaxGradient,
                      op::WindowSum, op::ScaleByBits, op::ScaleChannels, op::SoftmaxGradient,
                      op::LayerNorm, op::LayerNormGradient, op::BatchNorm, op::BatchNormGradient,
                      op::ScaleGradient, op::SquaredError, op::ScanInputGradient>();
}

void Emitter::emit(const Operation& operation) {
  operation_ = &operation;
  const std::size_t first = schedule_.launches.size();
  std::visit([&](const auto& primitive) { detail::emit(*this, primitive); }, operation.primitive);
  for (Launch& launch : std::span(schedule_.launches).subspan(first)) {
    launch.accumulates = operation.accumulates;
  }
}

Output Emitter::result() const {
  if (operation_->epilogue == EpilogueId::Plain) return {output().first, 0};
  const bool writes_mask = operation_->epilogue == EpilogueId::Rectify;
  return {output().first,
          memory_.at((writes_mask ? operation_->outputs : operation_->inputs).back()).first};
}

int Emitter::take_packed(long long values) {
  return std::exchange(schedule_.packed_values,
                       fit_int(schedule_.packed_values + values, "packed weights"));
}

void Emitter::need_scratch(int values) {
  schedule_.scratch_values = std::max(schedule_.scratch_values, values);
}

void Emitter::start_scratch(int values) {
  first_scratch_ = schedule_.scratch_values;
  schedule_.scratch_values = fit_int(0LL + first_scratch_ + values, "partial sums");
}

int Emitter::add_table(std::span<const int> entries) {
  const int start = next_table();
  fit_int(start + std::ssize(entries), "table entries");
  schedule_.tables.insert(schedule_.tables.end(), entries.begin(), entries.end());
  return start;
}

int Emitter::add_constants(std::initializer_list<double> values) {
  const int start = fit_int(std::ssize(schedule_.constants), "constants");
  schedule_.constants.insert(schedule_.constants.end(), values);
  return start;
}

Launch& Emitter::add(Call call, double items, double flops) {
  // In floating-point operations that would take as long.
  constexpr double work_per_item = 24;
  constexpr double work_per_value = 8;
  const int values = operation_->pass == Pass::forward ? output().size
                     : operation_->inputs.empty()      ? 0
                                                       : input().size;
  const double work = std::max({flops, work_per_item * items, work_per_value * values});
  if (const auto* linear = linear_of(*operation_)) flops *= flops_of(*operation_) / linear->flops();
  return schedule_.launches.emplace_back(
      Launch{std::move(call), operation_->pass, operation_->layer, flops, work});
}

KernelCall& Emitter::launch(KernelCall call, double flops) {
  const double items = 1.0 * call.grid.x * call.grid.y * call.grid.z;
  call.first_scratch = first_scratch_;
  return std::get<KernelCall>(add(std::move(call), items, flops).call);
}

void Emitter::launch(FunctionCall call) {
  const double operations = static_cast<double>(call.function.nodes.size()) * call.size;
  add(std::move(call), operations / 4);
}

void Emitter::launch(HostCall call) { add(std::move(call), 0); }

}  // namespace kinglet::detail
