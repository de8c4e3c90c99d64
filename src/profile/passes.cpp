#include "src/profile/passes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "src/base/fail.hpp"
#include "src/graph/make_plan.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/peak.hpp"
#include "src/profile/synthetic.hpp"
#include "src/runtime/loss_data.hpp"

namespace kinglet::detail {
namespace {

template <class T>
Batch<T> with_dropout(Batch<T> batch) {
  batch.context.dropout_key = 0;
  return batch;
}

template <class T>
struct RandomStep {
  RandomStep(const Workload& workload, InstructionSet set, bool first_input_gradient)
      : plan(make_plan(workload.network)),
        data(plan, workload.loss, workload.batch_size),
        options{.input_gradient = first_input_gradient},
        timer(plan, workload.loss, set, data.parameters.data(), with_dropout(data.batch()),
              options) {}

  Plan plan;
  SyntheticProblem<T> data;
  typename LaunchTimer<T>::Options options;
  LaunchTimer<T> timer;
};

}  // namespace

std::string_view name_of(StepStage stage) {
  switch (stage) {
    case StepStage::layout:
      return "layout";
    case StepStage::forward:
      return "forward";
    case StepStage::loss:
      return "loss";
    case StepStage::input_gradient:
      return "input_gradient";
    case StepStage::parameter_gradient:
      return "weight_gradient";
    case StepStage::gradient_sum:
      return "gradient_sum";
    case StepStage::gradient_norm:
      return "gradient_norm";
    case StepStage::update:
      break;
  }
  return "update";
}

PartFilter in_pass(StepStage stage, int layer) {
  return [=](const StepPart& part) { return part.stage == stage && part.layer == layer; };
}

double PartGroup::sum_of(std::span<const double> part_seconds) const {
  double seconds = 0;
  for (const std::size_t part : parts) seconds += part_seconds[part];
  return seconds;
}

PartGroup group_of(std::span<const StepPart> parts, const PartFilter& filter) {
  PartGroup group;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const StepPart& part = parts[index];
    if (!filter(part)) continue;
    if (group.parts.empty()) group = {part.stage, part.layer};
    group.kernels += (group.parts.empty() ? "" : ", ") + part.name;
    group.flops += part.flops;
    group.parts.push_back(index);
  }
  return group;
}

std::vector<PartGroup> passes_of(std::span<const StepPart> parts) {
  std::vector<PartGroup> passes;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    PartGroup pass = group_of(parts, in_pass(parts[index].stage, parts[index].layer));
    if (pass.parts.front() == index) passes.push_back(std::move(pass));
  }
  return passes;
}

double values_moved(const Plan& plan, const LossPlan& loss, const UpdateRule& rule, StepStage stage,
                    int layer, std::size_t samples) {
  const auto parameters = static_cast<double>(plan.parameter_count);
  if (stage == StepStage::gradient_sum) return 3 * parameters;
  if (stage == StepStage::gradient_norm) return parameters;
  if (stage == StepStage::update) {
    const int moments = !rule.is_sgd ? 2 : rule.momentum != 0 ? 1 : 0;
    return (3 + 2 * moments) * parameters;
  }
  const auto count = static_cast<double>(samples);
  const auto size_of = [](Shape shape) { return static_cast<double>(shape.size()); };
  const double targets =
      std::holds_alternative<CrossEntropyPlan>(loss) ? 1 : size_of(target_shape(plan, loss));
  if (stage == StepStage::layout) return count * 2 * (plan.input_size + targets);
  if (layer == 0) return count * (2.0 * plan.output_size + targets);
  const PlannedLayer& planned = plan.layers[static_cast<std::size_t>(layer - 1)];
  return count * (size_of(planned.input) + size_of(planned.output));
}

template <class T>
Subject pass_subject(const Workload& workload, InstructionSet set, const PartFilter& filter,
                     PassOptions options) {
  const auto step = std::make_shared<RandomStep<T>>(workload, set, options.first_input_gradient);
  const PartGroup group = group_of(step->timer.parts(), filter);
  if (group.parts.empty()) fail("a step of {} has no such part", workload.name);
  const auto run = [=](std::size_t calls) {
    if (options.in_step) {
      double seconds = 0;
      for (std::size_t i = 0; i < calls; ++i) seconds += group.sum_of(step->timer.time_step());
      return seconds;
    }
    const Stopwatch clock;
    for (const std::size_t part : group.parts) step->timer.run_alone(part, calls);
    return clock.seconds();
  };
  const std::size_t samples = options.in_step ? workload.batch_size : step->timer.alone_samples();
  const double values = options.values_per_sample > 0
                            ? options.values_per_sample * static_cast<double>(samples)
                            : values_moved(step->plan, workload.loss, step->options.rule,
                                           group.stage, group.layer, samples);
  const bool has_flops = group.flops > 0;
  return {
      .calls = run,
      .flops = group.flops * static_cast<double>(samples),
      .bytes = values * sizeof(T),
      .peak = [=] { return has_flops ? measure_peak<T>(set, 1) : measure_copy_rate(set); },
      .label = group.stage >= StepStage::gradient_sum
                   ? fmt::format("{} on {} parameters", group.kernels, step->plan.parameter_count)
                   : fmt::format("{} on {} samples", group.kernels, samples)};
}

template Subject pass_subject<float>(const Workload&, InstructionSet, const PartFilter&,
                                     PassOptions);
template Subject pass_subject<double>(const Workload&, InstructionSet, const PartFilter&,
                                      PassOptions);

}  // namespace kinglet::detail
