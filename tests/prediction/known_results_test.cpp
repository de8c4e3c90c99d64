// What a Predictor makes of the known results, on every instruction set.

#include "tests/support/known_results.hpp"

#include <gtest/gtest.h>

#include "src/graph/make_plan.hpp"
#include "src/prediction/inference.hpp"

namespace kinglet::test {
namespace {

template <class Value>
std::vector<Value> repeated(const std::vector<Value>& values, std::size_t times) {
  std::vector<Value> result(values.size() * times);
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = values[i % values.size()];
  return result;
}

TEST(Predictor, GivesTheKnownResultsSinglyAndInTiles) {
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    SCOPED_TRACE(name_of(set));
    for (KnownResult known : known_results()) {
      const detail::Plan plan = detail::make_plan(known.network);
      detail::Inference<float> inference(plan, known.parameters.data(), set);
      const auto inputs = static_cast<std::size_t>(plan.input_size);
      const std::size_t samples = known.x.size() / inputs;
      std::vector<float> y(known.y.size(), 7);
      for (std::size_t i = 0; i < samples; ++i) {
        inference.run_one(&known.x[i * inputs], &y[i * y.size() / samples]);
      }
      expect_known_outputs(known, y);

      constexpr std::size_t copies = 63;
      known.y = repeated(known.y, copies);
      y = std::vector<float>(known.y.size(), 7);
      inference.run(repeated(known.x, copies).data(), y.data(), copies * samples);
      expect_known_outputs(known, y);
    }
  }
}

}  // namespace
}  // namespace kinglet::test
