#include <fmt/format.h>

#include <algorithm>
#include <kinglet/profile.hpp>

#include "src/base/fail.hpp"
#include "src/cli/commands.hpp"
#include "src/cli/convert/convert.hpp"
#include "src/graph/make_plan.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/subjects.hpp"

namespace kinglet::detail {
namespace {

LossPlan choose_loss(const BenchOptions& options, const Plan& plan) {
  if (!options.cross_entropy) return plan_loss(MeanSquaredError{});
  if (plan.output_shape[0] != plan.output_size) {
    fail("bench: cross-entropy needs one logit for each class, but the model's output is not flat");
  }
  return CrossEntropyPlan{};
}

template <class T>
void print_times(const StoredModel& model, const BenchOptions& options) {
  const Plan plan = make_plan(model.network);
  check_random_batch("bench", plan, options.batch_size);
  RandomTraining<T> training(
      {options.path, model.network, choose_loss(options, plan), options.batch_size},
      options.execution);
  std::ranges::transform(model.values, training.stored().begin(),
                         [](double value) { return static_cast<T>(value); });
  fmt::print("{}", training.profile({options.seconds}).text());

  Measurement prediction(prediction_subject<T>(model.network, 1));
  for (const Stopwatch clock; clock.seconds() < options.seconds / 4;) prediction.repeat();
  fmt::print("Predicting one sample on the CPU takes {}.\n", as_time(prediction.seconds()));
}

}  // namespace

void run_bench(const BenchOptions& options, const FileLimits& limits) {
  const StoredModel model = read_any_model("bench", options.path, limits);
  if (model.is_double) return print_times<double>(model, options);
  print_times<float>(model, options);
}

}  // namespace kinglet::detail
