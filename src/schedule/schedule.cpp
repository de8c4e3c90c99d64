#include "src/schedule/schedule.hpp"

#include <utility>

#include "src/schedule/activation.hpp"
#include "src/schedule/scheduler.hpp"
#include "src/schedule/spacing.hpp"

namespace kinglet::detail {
namespace {

// ReLU and MaxPool commute, in value and in gradient, and pooling first leaves ReLU less to do.
std::vector<Operation> pool_before_relu(std::vector<Operation> operations) {
  for (std::size_t i = 0; i + 1 < operations.size(); ++i) {
    auto* activation = std::get_if<ActivationOperation>(&operations[i].kind);
    const auto* pool = std::get_if<MaxPoolOperation>(&operations[i + 1].kind);
    if (activation == nullptr || pool == nullptr || !is_relu(activation->function)) continue;
    activation->size = pool->output.size();
    std::swap(operations[i], operations[i + 1]);
  }
  return operations;
}

}  // namespace

const HostCall* Schedule::first_host_call() const {
  for (const Launch& launch : launches) {
    if (const auto* call = std::get_if<HostCall>(&launch.call)) return call;
  }
  return nullptr;
}

Schedule make_schedule(const Plan& plan, const std::optional<LossPlan>& loss, Purpose purpose,
                       const Machine& machine) {
  Scheduler scheduler(machine, purpose, plan.input_size);
  for (const auto& [operation, spacing] :
       space_planes(pool_before_relu(plan.operations), machine)) {
    scheduler.begin(operation.layer, Pass::forward, spacing);
    std::visit([&](const auto& kind) { lower(scheduler, kind); }, operation.kind);
  }
  scheduler.schedule().outputs = {scheduler.current().first, plan.output_size};
  scheduler.begin(0, Pass::loss);
  lower_loss(scheduler, loss);
  return std::move(scheduler).complete(plan.parameter_count);
}

}  // namespace kinglet::detail
