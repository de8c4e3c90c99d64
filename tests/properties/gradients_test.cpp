// On generated plans, each instruction set gives the reference's results, however the batch is
// split, aligned and shared among threads.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "src/graph/make_plan.hpp"
#include "src/runtime/cpu/cpu_executor.hpp"
#include "tests/properties/generated_network.hpp"
#include "tests/properties/property.hpp"
#include "tests/properties/rearranged.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

constexpr double most_work = 1e6;

// Often less than a panel, which many threads can share only by layers; at times several tiles.
std::size_t draw_samples(const detail::Plan& plan) {
  // Half of them must still be more than one value for a BatchNorm.
  const int least = has_batch_norm(plan) ? 5 : 1;
  const int affordable = std::max(3, static_cast<int>(most_work / work_of(plan)));
  return std::size_t(
      std::max(least, draw(1, std::min(affordable, draw_from({4, 20, 70, 70, 600})))));
}

template <class T>
ExecutorMaker<T> maker(detail::CpuOptions options, Arrangement arrangement) {
  return [=](const detail::Plan& plan, const std::optional<detail::LossPlan>& loss) {
    return std::make_unique<Rearranged<T>>(detail::make_cpu_executor<T>(plan, loss, options), plan,
                                           loss, arrangement);
  };
}

std::vector<Backend> draw_backends(std::size_t samples) {
  const int threads = draw(1, draw_from({2, 4, 17}));
  const int count = static_cast<int>(samples);
  const Arrangement arrangement{
      .part_size = std::size_t(one_in(3) ? draw((count + 4) / 5, count) : count),
      .offset = std::size_t(draw(0, 15))};
  const int strips = samples > 40 ? 0 : draw_from({1, 2, 4, 16, 64});
  RC_LOG() << fmt::format("{} samples in parts of {}, offset by {}, on {} threads, in {} strips\n",
                          samples, arrangement.part_size, arrangement.offset, threads, strips);
  std::vector<Backend> backends;
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    const detail::CpuOptions options{
        .threads = threads, .set = set, .always_splits = true, .keeps_set = true, .strips = strips};
    backends.push_back({std::string(detail::name_of(set)), maker<float>(options, arrangement),
                        maker<double>(options, arrangement)});
  }
  return backends;
}

Comparison compare_or_discard(const detail::NetworkDescription& network,
                              const detail::LossPlan& loss, std::size_t samples) {
  try {
    return {network, loss, samples};
  } catch (const TooNearKinks& error) {
    RC_DISCARD(error.what());
  }
}

RC_GTEST_PROP(GeneratedPlans, MatchTheReference, ()) {
  const detail::NetworkDescription network = draw_network(CustomLayers::allowed);
  const detail::Plan plan = detail::make_plan(network);
  const detail::LossPlan loss = draw_loss(plan);
  RC_LOG() << text_of(plan) << "loss of kind " << loss.index() << '\n';
  const std::size_t samples = draw_samples(plan);
  const std::vector<Backend> backends = draw_backends(samples);
  const Comparison comparison = compare_or_discard(network, loss, samples);
  require([&] { comparison.check(backends); }, [&] { return comparison.is_well_conditioned(); });
}

// The loss and its gradient with Dropout on, then the parameters after steps on shuffled batches.
Values train(const ExecutorMaker<double>& make, const detail::Plan& plan,
             const detail::LossPlan& loss, std::size_t samples) {
  detail::SyntheticProblem<double> data(plan, loss, samples);
  Values weights;
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < samples; ++i) {
    weights.push_back(static_cast<double>((i + 1) % 4));
    order.push_back(samples - 1 - i);
  }
  detail::Batch<double> batch = data.batch();
  batch.weights = weights.data();
  batch.context = {.total_weight = summed_weight(loss, batch), .dropout_key = 1};

  const auto executor = make(plan, loss);
  Values results(1 + plan.parameter_count);
  results[0] = executor->gradient(data.parameters.data(), batch, results.data() + 1);

  batch.order = order.data();
  std::vector steps(3, detail::Step{{.learning_rate = 1e-3, .epsilon = 1e-3}, batch.context});
  detail::OptimizerState<double> state(plan.parameter_count);
  const std::size_t made =
      executor->train(data.parameters.data(), state, batch, samples / 2 + 1, steps);
  results.push_back(static_cast<double>(made));
  results.insert(results.end(), data.parameters.begin(), data.parameters.end());
  return results;
}

// The reference has no Dropout and no sample weights, and in float a step could cross a kink. So
// this compares two runs in double, to a share that no lost or misplaced term could hide in.
RC_GTEST_PROP(GeneratedPlans, TrainAsOnOneThread, ()) {
  detail::NetworkDescription network = draw_network(CustomLayers::allowed);
  network.layers.insert(network.layers.end() - draw(0, 1), dropout(0.25));
  const detail::Plan plan = detail::make_plan(network);
  const detail::LossPlan loss = draw_loss(plan);
  RC_LOG() << text_of(plan) << "loss of kind " << loss.index() << '\n';
  const std::size_t samples = draw_samples(plan);
  const std::vector<Backend> backends = draw_backends(samples);
  const auto set = std::size_t(draw(1, int(backends.size())) - 1);
  RC_LOG() << backends[set].name << '\n';

  const Values expected = train(cpu_backends()[set].make_double, plan, loss, samples);
  const double scale = largest_magnitude(expected);
  RC_PRE(std::isfinite(expected[0]) && scale < 1e3);
  const Values actual = train(backends[set].make_double, plan, loss, samples);
  require([&] { EXPECT_TRUE(all_near(actual, expected, 1e-10 * scale)); });
}

}  // namespace
}  // namespace kinglet::test
