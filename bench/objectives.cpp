// Steps of a Minimizer, through the calls that a user makes.

#include <fmt/format.h>

#include <kinglet/kinglet.hpp>
#include <memory>

#include "bench/benchmarks.hpp"
#include "src/cli/networks/burgers.hpp"
#include "src/graph/make_plan.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/peak.hpp"
#include "src/profile/subjects.hpp"
#include "src/runtime/cpu/parallel.hpp"

namespace kinglet::detail {
namespace {

constexpr Adam slow{.learning_rate = 1e-6};  // so that the last step is like the first

// It counts the products of four streams: u and its three derivatives.
Subject burgers_step(int threads) {
  const auto fit =
      std::make_shared<BurgersFit<float>>(slow, ObjectiveOptions{threads}, burgers_points);
  return {.calls = timed([fit] { fit->step(); }),
          .flops = 4 * burgers_points * step_flops(make_plan(describe<BurgersField>())),
          .peak = [=] { return measure_peak(chosen_instruction_set(), threads); }};
}

// A workload's loss as a user would write it, on a network that is described at run time.
class Restatement {
 public:
  explicit Restatement(const Workload& workload)
      : plan_(make_plan(workload.network)),
        data_(plan_, workload.loss, workload.batch_size),
        takes_labels_(std::holds_alternative<CrossEntropyPlan>(workload.loss)),
        model_(workload.network, Seed{1}),
        objective_({plan_.input_size, takes_labels_ ? 1 : plan_.output_size},
                   [&](const Traced* arguments) { return loss_of(arguments[0], arguments[1]); },
                   {.threads = 1}),
        minimizer_(slow, {&model_}) {}

  void step() {
    using Data = ObjectiveArgument<float>;
    const ObjectiveTerm<float, 2> term(
        objective_.state("step"),
        {data_.inputs, takes_labels_ ? Data(data_.labels) : data_.targets});
    minimizer_.step(std::array{term.view()}, slow);
  }

 private:
  [[nodiscard]] AnyVector loss_of(Traced x, Traced y) const {
    const AnyVector output{model_.trace({x, plan_.input_size}), plan_.output_size};
    if (!takes_labels_) return {pow(output.elements - y, 2), output.size};
    return {-vectors::pick({vectors::apply(VectorFunction::log_softmax, output), output.size}, y),
            1};
  }

  Plan plan_;
  SyntheticProblem<float> data_;
  bool takes_labels_;
  ModelCore<float> model_;
  ObjectiveCore<float> objective_;
  MinimizerCore<float> minimizer_;
};

Subject restated_against_trainer(const Workload& workload) {
  const Subject trainer = step_subject<float>(workload, 1);
  Subject restated = trainer;
  restated.calls = timed([fit = std::make_shared<Restatement>(workload)] { fit->step(); });
  return against(restated, trainer, "Trainer");
}

}  // namespace

std::vector<Benchmark> objective_benchmarks() {
  std::vector<Benchmark> rows{{"step/burgers/threads:1", [] { return burgers_step(1); }}};
  if (const int all = resolve_threads(0); all > 1) {
    rows.push_back(
        {fmt::format("step/burgers/threads:{}", all), [=] { return burgers_step(all); }});
  }
  for (const char* name : {"lenet", "mlp784", "wide", "matexp", "tiny"}) {
    rows.push_back({fmt::format("restated/{}/threads:1", name),
                    [=] { return restated_against_trainer(workload(name)); }});
  }
  return rows;
}

}  // namespace kinglet::detail
