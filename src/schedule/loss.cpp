#include "src/schedule/scheduler.hpp"
#include "src/trace/differentiate.hpp"

namespace kinglet::detail {
namespace {

// Where a loss leaves its results for each sample.
struct LossTerms {
  Features terms;
  int correct = -1;
  int derivatives = 0;
};

int take_targets(Scheduler& scheduler, int size) {
  scheduler.schedule().targets = {scheduler.take_features(size), size};
  return scheduler.schedule().targets.first;
}

LossTerms lower_terms(Scheduler& scheduler, const ElementwiseLossPlan& loss) {
  const Value output = scheduler.current();
  const int targets = take_targets(scheduler, output.size);
  const int terms = scheduler.take_features(output.size);
  FunctionCall call{loss.function, {output.first, targets}, {terms}, output.size};
  if (scheduler.training()) {
    call.function = with_derivatives(loss.function, 1);
    call.outputs.push_back(targets);
  }
  scheduler.launch(std::move(call));
  return {.terms = {terms, output.size}, .derivatives = targets};
}

LossTerms lower_terms(Scheduler& scheduler, const CrossEntropyPlan& /*loss*/) {
  const Value output = scheduler.current();
  const kernels::CrossEntropyTerms kernel{.logits = output.first,
                                          .classes = output.size,
                                          .label = take_targets(scheduler, 1),
                                          .loss = scheduler.take_features(1),
                                          .correct = scheduler.take_features(1),
                                          .derivatives = scheduler.take_features(output.size)};
  scheduler.launch(kernel, {scheduler.machine().vectors, 1, 1});
  return {.terms = {kernel.loss, 1}, .correct = kernel.correct, .derivatives = kernel.derivatives};
}

// Returns where the derivatives stand.
int lower_sum(Scheduler& scheduler, const LossPlan& loss) {
  const LossTerms result =
      std::visit([&](const auto& kind) { return lower_terms(scheduler, kind); }, loss);
  Schedule& schedule = scheduler.schedule();
  schedule.sample_weight = scheduler.take_features(1);
  schedule.totals = scheduler.take_features(1);
  schedule.loss_terms = result.terms.size;
  scheduler.launch(kernels::SumLoss{result.terms.first, result.terms.size, result.correct,
                                    schedule.sample_weight, schedule.totals},
                   {1, 1, 1});
  return result.derivatives;
}

}  // namespace

void lower_loss(Scheduler& scheduler, const std::optional<LossPlan>& loss) {
  if (!loss && !scheduler.training()) return;
  const Value output = scheduler.current();
  const int derivatives = loss ? lower_sum(scheduler, *loss) : take_targets(scheduler, output.size);
  scheduler.on_backward([=, &scheduler] {
    scheduler.launch(kernels::ScaleGradient{output.gated_output(), derivatives, output.size,
                                            scheduler.schedule().sample_weight},
                     elementwise_grid(output.size), output.gate);
  });
}

}  // namespace kinglet::detail
