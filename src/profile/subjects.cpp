#include "src/profile/subjects.hpp"

#include <algorithm>
#include <kinglet/predictor.hpp>
#include <vector>

#include "src/base/fail.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/model_state.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/peak.hpp"
#include "src/runtime/cpu/kernel_table.hpp"

namespace kinglet::detail {
namespace {

double count_flops(const Plan& plan, Passes passes) {
  const Machine machine = kernel_table<float>(chosen_instruction_set()).machine;
  double flops = 0;
  for (const Operation& operation :
       graph_for(plan, CrossEntropyPlan{}, passes, machine).operations) {
    flops += flops_of(operation);
  }
  return flops;
}

}  // namespace

std::span<const InstructionSet> allowed_instruction_sets() {
  const std::span sets = supported_instruction_sets();
  return {sets.begin(), std::ranges::find(sets, chosen_instruction_set()) + 1};
}

double forward_flops(const Plan& plan) { return count_flops(plan, {}); }
double step_flops(const Plan& plan) { return count_flops(plan, training_passes); }

void check_random_batch(std::string_view call, const Plan& plan, std::size_t samples) {
  constexpr std::size_t most_values = std::size_t{1} << 30;
  const std::size_t most = std::max<std::size_t>(
      1, most_values / (std::size_t(plan.input_size) + std::size_t(plan.output_size)));
  if (samples < 1 || samples > most) {
    fail("{}: the batch size is {}, but for this network must be from 1 to {}", call, samples,
         most);
  }
}

template <class T>
RandomTraining<T>::RandomTraining(const Workload& workload, ExecutionOptions options)
    : plan_(make_plan(workload.network)),
      data_(plan_, workload.loss, workload.batch_size),
      model_(workload.network, Seed{}),
      trainer_(model_, workload.loss, &optimizer_, options) {}

template <class T>
template <class Call>
void RandomTraining<T>::with_samples(std::size_t first, std::size_t count, const Call& call) {
  const auto part_of = [&](const auto& values) {
    const std::size_t size = values.size() / data_.samples;
    return std::span(values).subspan(first * size, count * size);
  };
  if (data_.labels.empty()) {
    call(Samples<T>{Values<T>(part_of(data_.inputs)), Values<T>(part_of(data_.targets))});
  } else {
    call(Samples<T>{Values<T>(part_of(data_.inputs)), Labels(part_of(data_.labels))});
  }
}

template <class T>
void RandomTraining<T>::step(std::size_t first, std::size_t count) {
  with_samples(first, count, [&](Samples<T> samples) { trainer_.step(samples, &optimizer_); });
}

template <class T>
void RandomTraining<T>::fit(std::size_t batch_size) {
  with_samples(0, data_.samples, [&](Samples<T> samples) {
    trainer_.fit(samples, &optimizer_, {.batch_size = batch_size, .progress = false});
  });
}

template <class T>
Profile RandomTraining<T>::profile(ProfileOptions options) {
  Profile result;
  with_samples(0, data_.samples, [&](Samples<T> samples) {
    result = profile_of(trainer_, samples, &optimizer_, options);
  });
  return result;
}

template <class T>
std::span<T> RandomTraining<T>::stored() const {
  return model_.state("bench")->stored;
}

template <class T>
Subject step_subject(const Workload& workload, int threads) {
  const auto training = std::make_shared<RandomTraining<T>>(workload, ExecutionOptions{threads});
  const std::size_t samples = workload.batch_size;
  return {.calls = timed([=] { training->step(0, samples); }),
          .flops = step_flops(training->plan()) * static_cast<double>(samples),
          .peak = [=] { return measure_peak<T>(chosen_instruction_set(), threads); }};
}

template <class T>
Subject prediction_subject(const NetworkDescription& network, std::size_t samples) {
  const Plan plan = make_plan(network);
  std::vector<T> x = SyntheticProblem<T>(plan, CrossEntropyPlan{}, samples).inputs;
  std::vector<T> y(samples * static_cast<std::size_t>(plan.output_size));
  PredictorCore<T> predictor(ModelCore<T>(network, Seed{}));
  return {.calls = timed([=]() mutable { predictor.predict(x, y); }),
          .flops = forward_flops(plan) * static_cast<double>(samples),
          .peak = [] { return measure_peak<T>(chosen_instruction_set(), 1); }};
}

template class RandomTraining<float>;
template class RandomTraining<double>;
template Subject step_subject<float>(const Workload&, int);
template Subject step_subject<double>(const Workload&, int);
template Subject prediction_subject<float>(const NetworkDescription&, std::size_t);
template Subject prediction_subject<double>(const NetworkDescription&, std::size_t);

}  // namespace kinglet::detail
