// Kinglet's side of every comparison, and the source of every problem.

#include <fmt/format.h>

#include <algorithm>
#include <kinglet/device.hpp>
#include <kinglet/predictor.hpp>
#include <kinglet/trainer.hpp>
#include <memory>

#include "bench/compare/kinglet_problem.hpp"
#include "src/cli/networks/burgers.hpp"
#include "src/model/make_executor.hpp"
#include "src/runtime/cpu/launch_timer.hpp"

namespace comparison {
namespace {

using SharedProblem = std::shared_ptr<const KingletProblem>;

struct Steps {
  explicit Steps(const Json& request)
      : checked(request.at("steps")),
        run(request.at("subject").value("run", 1)),
        device(request.at("subject").value("device", "cpu") == "cuda" ? kinglet::Device::cuda
                                                                      : kinglet::Device::cpu) {}

  std::size_t checked;
  int run;
  kinglet::Device device;
};

template <std::invocable Step, std::invocable Timed>
Prepared checked(Step step, Steps steps, const Timed& timed) {
  std::vector<float> losses(steps.checked);
  std::ranges::generate(losses, [&] { return static_cast<float>(step()); });
  return {losses, by_the_clock(timed)};
}

Prepared prepare_burgers(const KingletProblem& problem, Steps steps) {
  const auto fit = std::make_shared<detail::BurgersFit<float>>(
      kinglet::Adam{}, kinglet::ObjectiveOptions{.device = steps.device}, problem.data.samples);
  std::ranges::copy(problem.data.parameters, fit->field.parameters().begin());
  std::ranges::copy(problem.data.inputs, fit->points.begin());
  return checked([fit] { return fit->step(); }, steps,
                 [fit, steps] {
                   for (int step = 0; step < steps.run; ++step) fit->step();
                 });
}

// What Trainer::step does, with the default threads: one for each processor that it is pinned to.
Prepared prepare_steps(const SharedProblem& problem, Steps steps) {
  static const kinglet::Adam adam;
  const detail::ModelCore<float> model(problem->workload.network, kinglet::Seed{});
  std::ranges::copy(problem->data.parameters, model.parameters().begin());
  const auto trainer = std::make_shared<detail::TrainerCore<float>>(
      model, problem->workload.loss, &adam, kinglet::ExecutionOptions{.device = steps.device});
  const auto with_samples = [problem](const auto& use) {
    const auto& data = problem->data;
    const detail::Values<float> x = data.inputs;
    return data.labels.empty() ? use({x, detail::Values<float>(data.targets)})
                               : use({x, detail::Labels(data.labels)});
  };
  const auto step = [with_samples, trainer] {
    return with_samples(
        [&](detail::Samples<float> samples) { return trainer->step(samples, &adam); });
  };
  if (steps.device == kinglet::Device::cpu) return checked(step, steps, step);
  // As for PyTorch, the data stays on the GPU and the host does not wait for each step.
  return checked(step, steps, [with_samples, trainer, steps] {
    with_samples([&](detail::Samples<float> samples) {
      return trainer->fit(
          samples, &adam,
          {.epochs = steps.run, .batch_size = 0, .shuffle = false, .progress = false});
    });
  });
}

Prepared prepare_prediction(const SharedProblem& problem) {
  detail::PredictorCore<float> predictor(problem->plan, problem->data.parameters.data());
  std::vector<float> y(problem->data.samples * static_cast<std::size_t>(problem->plan.output_size));
  predictor.predict(problem->data.inputs, y);
  return {y, by_the_clock([=]() mutable { predictor.predict(problem->data.inputs, y); })};
}

// The targets stand for the gradient of the outputs.
std::vector<float> results_of_pass(const KingletProblem& problem, detail::StepStage pass) {
  const auto& data = problem.data;
  const auto executor = detail::make_executor<float>(problem.plan, std::nullopt, {.threads = 1});
  std::vector<float> results;
  if (pass == detail::StepStage::forward) {
    results.resize(data.targets.size());
    executor->forward(data.parameters.data(), data.batch(), results.data());
  } else if (pass == detail::StepStage::input_gradient) {
    results.resize(data.inputs.size());
    executor->backward(data.parameters.data(), data.batch(), {.input_gradient = results.data()});
  } else {
    results.resize(problem.plan.parameter_count);
    executor->backward(data.parameters.data(), data.batch(),
                       {.parameter_gradient = results.data()});
  }
  return results;
}

// The time is that of all the pass's launches in a step of the one-layer network.
Prepared prepare_kernel(const SharedProblem& problem, const std::string& name) {
  static const std::map<std::string, detail::StepStage> passes{
      {"forward", detail::StepStage::forward},
      {"input_gradient", detail::StepStage::input_gradient},
      {"weight_gradient", detail::StepStage::parameter_gradient}};
  const detail::StepStage pass = passes.at(name);
  const auto timer = std::make_shared<detail::LaunchTimer<float>>(
      problem->plan, problem->workload.loss, detail::chosen_instruction_set(),
      problem->data.parameters.data(), problem->data.batch(),
      detail::LaunchTimer<float>::Options{.input_gradient = true});
  const auto measure = [problem, timer, pass](std::size_t calls) {
    double total = 0;
    for (std::size_t call = 0; call < calls; ++call) {
      const std::vector<double> seconds = timer->time_step();
      for (std::size_t part = 0; part < seconds.size(); ++part) {
        if (timer->parts()[part].stage == pass) total += seconds[part];
      }
    }
    return total;
  };
  return {results_of_pass(*problem, pass), measure};
}

Prepared prepare(const Json& request) {
  const auto problem = std::make_shared<const KingletProblem>(request);
  const std::string task = request.at("task");
  if (problem->workload.name == "burgers") return prepare_burgers(*problem, Steps(request));
  if (task == "step") return prepare_steps(problem, Steps(request));
  if (task == "predict") return prepare_prediction(problem);
  return prepare_kernel(problem, task);
}

}  // namespace
}  // namespace comparison

int main() {
  return comparison::serve({.version = fmt::format("{} ({} kernels, {})", KINGLET_VERSION,
                                                   kinglet::instruction_set(), KINGLET_COMPILER),
                            .prepare = comparison::prepare,
                            .further_calls = {{"export", comparison::export_problem}}});
}
