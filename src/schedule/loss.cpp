#include <kinglet/detail/trace.hpp>
#include <kinglet/losses.hpp>

#include "src/expression/differentiate.hpp"
#include "src/schedule/scheduler.hpp"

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

const Schedule& take_totals(Scheduler& scheduler, int terms) {
  Schedule& schedule = scheduler.schedule();
  schedule.sample_weight = scheduler.take_features(1);
  schedule.totals = scheduler.take_features(1);
  schedule.loss_terms = terms;
  return schedule;
}

// Returns where it leaves a 1 for each logit that is on its target's side.
int mark_correct(Scheduler& scheduler, const Value& logits, int targets) {
  const Expression is_correct = trace_loss([](Traced logit, Traced target) -> Traced {
    return (logit > 0 && target > 0.5) || (logit <= 0 && target <= 0.5);
  });
  const int marks = scheduler.take_features(logits.size);
  scheduler.launch(FunctionCall{is_correct, {logits.first, targets}, {marks}, logits.size});
  return marks;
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
  const bool has_accuracy = loss.is_binary && !scheduler.training();
  return {.terms = {terms, output.size},
          .correct = has_accuracy ? mark_correct(scheduler, output, targets) : -1,
          .derivatives = targets};
}

// Each feature is an operand of its own.
LossTerms lower_terms(Scheduler& scheduler, const SampleLossPlan& loss) {
  const auto append = [](std::vector<int>& operands, int first, int count) {
    for (int i = 0; i < count; ++i) operands.push_back(first + i);
  };
  const Value output = scheduler.current();
  LossTerms result{.terms = {scheduler.take_features(1), 1}};
  FunctionCall call{loss.function, {}, {result.terms.first}, 1};
  append(call.inputs, output.first, output.size);
  append(call.inputs, take_targets(scheduler, loss.target_size), loss.target_size);
  if (scheduler.training()) {
    call.function = with_derivatives(loss.function, output.size);
    result.derivatives = scheduler.take_features(output.size);
    append(call.outputs, result.derivatives, output.size);
  }
  scheduler.launch(std::move(call));
  return result;
}

std::vector<double> class_shares(const CrossEntropyPlan& loss, int classes) {
  std::vector<double> shares;
  for (std::size_t i = 0; i < static_cast<std::size_t>(classes); ++i) {
    const double weight = loss.class_weights.empty() ? 1 : loss.class_weights.at(i);
    shares.push_back(weight * loss.label_smoothing / classes);
    shares.push_back(weight * (1 - loss.label_smoothing));
  }
  return shares;
}

LossTerms lower_terms(Scheduler& scheduler, const CrossEntropyPlan& loss) {
  const Value output = scheduler.current();
  const int shares = scheduler.add_constants(class_shares(loss, output.size));
  const kernels::CrossEntropyTerms kernel{.logits = output.first,
                                          .classes = output.size,
                                          .label = take_targets(scheduler, 1),
                                          .loss = scheduler.take_features(1),
                                          .correct = scheduler.take_features(1),
                                          .derivatives = scheduler.take_features(output.size),
                                          .shares = shares};
  scheduler.launch(kernel, {scheduler.machine().vectors, 1, 1});
  return {.terms = {kernel.loss, 1}, .correct = kernel.correct, .derivatives = kernel.derivatives};
}

// Returns where the derivatives stand.
int lower_sum(Scheduler& scheduler, const LossPlan& loss) {
  const LossTerms result =
      std::visit([&](const auto& kind) { return lower_terms(scheduler, kind); }, loss);
  const Schedule& schedule = take_totals(scheduler, result.terms.size);
  scheduler.launch(kernels::SumLoss{result.terms.first, result.terms.size, result.correct,
                                    schedule.sample_weight, schedule.totals},
                   {1, 1, 1});
  return result.derivatives;
}

bool is_squared_error(const LossPlan& loss) {
  static const Expression as_power = trace_loss(MeanSquaredError{});
  static const Expression as_product = trace_loss([](Traced prediction, Traced target) {
    return (prediction - target) * (prediction - target);
  });
  const auto* elementwise = std::get_if<ElementwiseLossPlan>(&loss);
  return elementwise != nullptr &&
         (elementwise->function == as_power || elementwise->function == as_product);
}

void lower_squared_error(Scheduler& scheduler) {
  const Value output = scheduler.current();
  const int targets = take_targets(scheduler, output.size);
  const Schedule& schedule = take_totals(scheduler, output.size);
  // Inference has no use for the gradient, and keeps its outputs.
  const Value gradient = scheduler.training() ? output : Value{.first = targets};
  scheduler.launch(kernels::SquaredError{gradient.gated_output(), output.first, targets,
                                         output.size, schedule.sample_weight, schedule.totals},
                   {1, 1, 1}, gradient.gate);
}

}  // namespace

void lower_loss(Scheduler& scheduler, const std::optional<LossPlan>& loss) {
  if (!loss && !scheduler.training()) return;
  if (loss && is_squared_error(*loss)) return lower_squared_error(scheduler);
  const Value output = scheduler.current();
  const int derivatives = loss ? lower_sum(scheduler, *loss) : take_targets(scheduler, output.size);
  scheduler.on_backward([=, &scheduler] {
    scheduler.launch(kernels::ScaleGradient{output.gated_output(), derivatives, output.size,
                                            scheduler.schedule().sample_weight},
                     elementwise_grid(output.size), output.gate);
  });
}

}  // namespace kinglet::detail
