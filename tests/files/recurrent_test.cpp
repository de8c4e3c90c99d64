// The tensors of nn.LSTM and nn.GRU.

#include "tests/files/common.hpp"

namespace kinglet::test {
namespace {

template <class... Options>
using Tagger = Chain<Input<2, 5>, Lstm<3, Options...>, Lstm<3>, Lstm<3>, Gru<2, Bidirectional>,
                     Gru<2, Bidirectional, LastStep, Options...>, Dense<2>>;

using RecurrentFiles = InFolder;

TEST_F(RecurrentFiles, EachOfAModulesLayersFillsOneAndAnInitialStateIsZero) {
  LoadReport report;
  expect_pytorchs_outputs<Tagger<>, float>("torch_recurrent",
                                           {.report = &report, .refuse_guesses = true});
  EXPECT_THAT(report.text(), HasSubstr("\"lstm.2\" fills Lstm<3> (layer 3)\n"));
  expect_pytorchs_outputs<Tagger<InitialState>, double>("torch_recurrent",
                                                        {.layers = {"lstm", "gru"}});
}

TEST_F(RecurrentFiles, KingletsOwnHasPyTorchsNamesAndItsOptions) {
  Model<Tagger<InitialState>> model(Seed{1});
  for (float& parameter : model.parameters()) parameter += 0.25F;
  const std::string bytes = saved(model);
  EXPECT_THAT(bytes, AllOf(HasSubstr("\"0.weight_ih_l0\""), HasSubstr("\"0.initial_c_l0\""),
                           HasSubstr("\"4.bias_hh_l0_reverse\"")));
  Model<Tagger<InitialState>> copy(Seed{2});
  load(copy, std::span(bytes));
  EXPECT_TRUE(saved(copy) == bytes);

  Model<Tagger<>> stateless;
  EXPECT_THAT(refusal(stateless, bytes), HasSubstr("no place for tensor \"0.initial_c_l0\""));
  EXPECT_THAT(refusal(stateless, edited(contents(fixture("torch_recurrent")), "lstm.bias_ih_l2",
                                        "lstm.bias_ih_l7")),
              HasSubstr("\"lstm.2\""));
}

TEST_F(RecurrentFiles, ANewModelStartsAsPyTorchsWithAStateOfZeros) {
  const Model<Chain<Input<100, 2>, Gru<25, InitialState>>> model(Seed{1});
  const std::span all = model.parameters();
  for (const std::span part : {all.first(75 * 100), all.last(175).first(150)}) {
    const auto [low, high] = std::ranges::minmax(part);
    EXPECT_NEAR(low, -0.19, 0.01);
    EXPECT_NEAR(high, 0.19, 0.01);
  }
  EXPECT_EQ(std::ranges::count(all.last(25), 0), 25);
  EXPECT_THAT(summary_text(model), testing::ContainsRegex("Gru<25> +25x2 +9,550 +37,500\n"));
}

}  // namespace
}  // namespace kinglet::test
