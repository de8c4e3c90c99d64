#include <bit>
#include <kinglet/kinglet.hpp>
#include <limits>

#include "amp.hpp"
#include "branching.hpp"
#include "everything.hpp"
#include "precise.hpp"
#include "src/formats/safetensors/network_json.hpp"
#include "tests/convert/every_layer.hpp"
#include "weightless.hpp"

namespace kinglet::test {
namespace {

TEST(GeneratedHeader, HoldsTheSameNetworkAndWeights) {
  const detail::StoredModel model = everything_model();
  EXPECT_EQ(detail::summary_of(detail::describe<everything::Net>()),
            detail::summary_of(model.network));
  EXPECT_EQ(Values(everything::weights.begin(), everything::weights.end()), model.values);

  const Values inputs = scattered(3 * everything::Net::input_size);
  const std::vector<float> x(inputs.begin(), inputs.end());
  std::vector<float> y(3 * everything::Net::output_size);
  ASSERT_TRUE(everything::predict(x, y));
  expect_close(Values(y.begin(), y.end()), outputs_of(model, inputs));

  static everything::Workspace workspace;
  std::vector<float> again(y.size());
  ASSERT_TRUE(everything::predict(x, again, workspace));
  EXPECT_EQ(again, y);
}

TEST(GeneratedHeader, HoldsBranches) {
  const detail::StoredModel model = with_weights(detail::describe<Branching>());
  EXPECT_EQ(network_json(detail::describe<branching::Net>()), network_json(model.network));
  const Values inputs = scattered(3 * Branching::input_size);
  std::vector<float> y(3 * Branching::output_size);
  ASSERT_TRUE(branching::predict(std::vector<float>(inputs.begin(), inputs.end()), y));
  expect_close(Values(y.begin(), y.end()), outputs_of(model, inputs));
}

TEST(GeneratedHeader, NamesStayText) {
  static_assert(everything::inputs[0].name == "input" && everything::outputs[0].size == 4);
  EXPECT_EQ(std::vector<std::string>(everything::classes.begin(), everything::classes.end()),
            hostile_classes());
}

TEST(GeneratedHeader, NetAndLogitsLoadTheFileAndTrainFurther) {
  Model<everything::Net> model;
  Model<everything::Logits> logits;
  load(model, KINGLET_GENERATED "/everything.safetensors");
  load(logits, KINGLET_GENERATED "/everything.safetensors");
  EXPECT_TRUE(std::ranges::equal(
      model.parameters(), std::span(everything::weights).first(everything::Net::parameter_count)));
  EXPECT_TRUE(std::ranges::equal(logits.parameters(), model.parameters()));

  const std::vector<float> x(everything::Net::input_size, 0.5F);
  const std::vector<int> label{2};
  Trainer trainer(logits, CrossEntropy{}, Adam{.learning_rate = 1e-2});
  const double before = trainer.evaluate(x, label).loss;
  EXPECT_NEAR(before, -std::log(model.predict(x)[2]), 1e-5);
  trainer.fit(x, label, {.epochs = 20});
  EXPECT_LT(trainer.evaluate(x, label).loss, before);
}

TEST(GeneratedHeader, StreamsFromAStateThatCanBeCopiedAndReset) {
  static_assert(amp::sample_rate == 44100 && amp::Net::input_size == 40);
  static_assert(std::is_trivially_copyable_v<amp::State>);
  const Values inputs = scattered(40);
  const std::vector<float> x(inputs.begin(), inputs.end());
  std::vector<float> y(40);
  amp::State state;
  ASSERT_TRUE(amp::process(state, std::span(x).first(7), std::span(y).first(7)));
  amp::State copy = state;
  EXPECT_FALSE(amp::process(state, x, std::span(y).last(1)));
  ASSERT_TRUE(amp::process(copy, std::span(x).subspan(7), std::span(y).subspan(7)));
  expect_close(Values(y.begin(), y.end()),
               outputs_of(detail::read_model_file(KINGLET_GENERATED "/amp.safetensors"), inputs));

  state = {};
  std::vector<float> again = x;
  ASSERT_TRUE(amp::process(state, again, again));
  EXPECT_EQ(again, y);
}

TEST(GeneratedHeader, AnAmpTrainsFurtherAndKeepsItsSampleRate) {
  Model<amp::Net> model;
  load(model, KINGLET_GENERATED "/amp.safetensors");
  const std::vector<float> x(40, 0.5F);
  Trainer trainer(model, MeanSquaredError{}, Adam{.learning_rate = 1e-2});
  const double before = trainer.evaluate(x, x).loss;
  trainer.fit(x, x, {.epochs = 50});
  EXPECT_LT(trainer.evaluate(x, x).loss, before / 2);

  const Folder folder;
  save(model, folder / "model.safetensors");
  save(trainer, folder / "checkpoint.safetensors");
  EXPECT_EQ(AnyStream(folder / "model.safetensors").sample_rate(), 44100);
  EXPECT_EQ(AnyStream(folder / "checkpoint.safetensors").sample_rate(), 44100);
}

TEST(GeneratedHeader, KeepsEveryBitOfADouble) {
  using Limits = std::numeric_limits<double>;
  using Bits = std::array<std::uint64_t, 6>;
  const std::array hard{0.1, -0.0, 1e22, Limits::denorm_min(), Limits::max(), -Limits::infinity()};
  EXPECT_EQ(std::bit_cast<Bits>(precise::weights), std::bit_cast<Bits>(hard));
}

TEST(GeneratedHeader, NeedsNoWeights) {
  std::array<float, 2> y{};
  ASSERT_TRUE(weightless::predict({2, -3}, y));
  EXPECT_EQ(y, (std::array<float, 2>{8, -27}));
}

}  // namespace
}  // namespace kinglet::test
