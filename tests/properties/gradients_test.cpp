// On generated plans, each instruction set gives the reference's results, however the batch is
// split, aligned and shared among threads.

#include <fmt/format.h>

#include <algorithm>

#include "src/cpu/cpu_executor.hpp"
#include "src/plan/make_plan.hpp"
#include "tests/properties/generated_network.hpp"
#include "tests/properties/property.hpp"
#include "tests/properties/rearranged.hpp"
#include "tests/support/comparison.hpp"

namespace kinglet::test {
namespace {

constexpr double most_work = 1e6;

// Often less than a panel, which many threads can share only by layers; at times several tiles.
std::size_t draw_samples(const detail::Plan& plan) {
  const int affordable = std::max(3, static_cast<int>(most_work / work_of(plan)));
  return std::size_t(draw(1, std::min(affordable, draw_from({4, 20, 70, 70, 600}))));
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
  RC_LOG() << fmt::format("{} samples in parts of {}, offset by {}, on {} threads\n", samples,
                          arrangement.part_size, arrangement.offset, threads);
  std::vector<Backend> backends;
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    const detail::CpuOptions options{.threads = threads, .set = set, .always_splits = true};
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
  RC_PRE(comparison.is_well_conditioned());
  require([&] { comparison.check(backends); });
}

}  // namespace
}  // namespace kinglet::test
