// Loading what PyTorch users save.

#include <utility>

#include "src/base/shape_text.hpp"
#include "tests/files/common.hpp"
#include "tests/files/networks.hpp"
#include "tests/support/custom_layers.hpp"

namespace kinglet::test {
namespace {

using Sequential = Chain<Input<4>, Normalize, Dense<4, Tanh>, Dense<4, Relu>, Normalize, Dense<2>>;

TEST(PyTorchFiles, EveryTypeLoadsIntoBothPrecisions) {
  using Unfolded = Chain<Input<4>, Normalize, Dense<4>, Normalize, Apply<Tanh>, Dense<4, Relu>,
                         Normalize, Dense<2>>;
  for (const char* name : {"torch_f16", "torch_bf16", "torch_f32", "torch_f64"}) {
    expect_pytorchs_outputs<Sequential, float>(name);
    expect_pytorchs_outputs<Sequential, double>(name);
    expect_pytorchs_outputs<Unfolded, double>(name);
  }
}

TEST(PyTorchFiles, NamedModulesPairByShapeAndNumberAndBatchNormsFold) {
  using Net = Chain<Input<2, 4, 4>, Conv<3, 3, Relu, Pad<1>>, Conv<3, 3, Relu, Groups<3>>, Flatten,
                    Dense<12, Tanh>, Dense<12, Tanh>, Dense<2>>;
  expect_pytorchs_outputs<Net, double>("torch_named", {.epsilon = 0.01});
}

TEST(PyTorchFiles, NormalizedPrunedAndTiedWeightsLoadAsTheyAct) {
  using Square = Dense<4, Tanh>;
  using Net =
      Chain<Input<2, 5>, Conv<3, 3, Tanh>, Conv<2, 2, Tanh>, Flatten, Square, Square, Square,
            Square, Square, Square, Square, Square, Square, Square, Square, Dense<2, Tanh>>;
  LoadReport report;
  expect_pytorchs_outputs<Net, double>("torch_indirect",
                                       {.report = &report, .refuse_guesses = true});
  expect_pytorchs_outputs<Net, float>("torch_indirect");
  EXPECT_THAT(report.text(),
              AllOf(HasSubstr("\"0\" fills Conv<3, 3> (layer 1), its weight from weight_norm\n"),
                    HasSubstr("its bias pruned"), HasSubstr("its weight tied to \"19.weight\"")));
}

TEST(PyTorchFiles, PyTorchComputesTheSameFromKingletsFile) {
  expect_pytorchs_outputs<EveryLayer, float>("version1_model");
}

struct Filled {
  std::string name;
  std::vector<int> shape;
  float value = 0;
};
using Module = std::vector<Filled>;

Module linear(const std::string& name, float value, int outputs = 1) {
  return {{name + ".weight", {outputs, 1}, value}, {name + ".bias", {outputs}, 0}};
}

Module without_bias(const std::string& name, float value) { return {linear(name, value)[0]}; }

// With an epsilon of 0, it adds `shift`.
Module norm(const std::string& name, float shift) {
  return {{name + ".running_mean", {1}, -shift}, {name + ".running_var", {1}, 1}};
}

std::string file_of(const std::vector<Module>& modules) {
  std::string header;
  std::string data;
  for (const Module& module : modules) {
    for (const Filled& tensor : module) {
      const std::size_t begin = data.size();
      int count = 1;
      for (const int size : tensor.shape) count *= size;
      while (count-- > 0) data.append(reinterpret_cast<const char*>(&tensor.value), sizeof(float));
      header += ",\"" + tensor.name + R"(":{"dtype":"F32","shape":[)" +
                detail::join(tensor.shape, ",") + "],\"data_offsets\":[" + std::to_string(begin) +
                ',' + std::to_string(data.size()) + "]}";
    }
  }
  return with_header('{' + header.substr(1) + '}', data);
}

class Pairing : public InFolder {
 protected:
  using Pair = Chain<Input<1>, Dense<1, Relu>, Dense<1>>;
  using Values = std::vector<float>;

  template <class Net = Pair>
  static Values loaded(const std::vector<Module>& modules,
                       const std::vector<std::string>& layers = {}) {
    Model<Net> model;
    const std::string bytes = file_of(modules);
    load(model, std::span(bytes), {.layers = layers, .epsilon = 0});
    return {model.parameters().begin(), model.parameters().end()};
  }

  // The modules that the report marks, which are what `refuse_guesses` refuses.
  template <class Net = Pair>
  std::string guesses(const std::vector<Module>& modules,
                      const std::vector<std::string>& layers = {}) {
    Model<Net> model;
    const std::string bytes = file_of(modules);
    LoadReport report;
    load(model, std::span(bytes), {.layers = layers, .report = &report});
    EXPECT_EQ(report.modules.size(), modules.size());
    std::string names;
    for (const LoadedModule& module : report.modules)
      names += module.is_guess ? module.name + ' ' : "";
    const LoadOptions strict{.layers = layers, .refuse_guesses = true};
    model.reset(Seed{1});
    if (names.empty()) {
      EXPECT_NO_THROW(load(model, std::span(bytes), strict));
    } else {
      EXPECT_THAT(refusal(model, bytes, strict), AllOf(HasSubstr("guess"), HasSubstr(".layers")));
    }
    return names;
  }

  template <class Net = Pair>
  std::string refused(const std::vector<Module>& modules,
                      const std::vector<std::string>& layers = {}) {
    Model<Net> model;
    return refusal(model, file_of(modules), LoadOptions{.layers = layers, .epsilon = 0});
  }
};

TEST_F(Pairing, NumbersGiveTheOrder) {
  const std::pair<const char*, const char*> names[] = {
      {"fc2", "fc10"}, {"0", "1"}, {"b.1.fc9", "b.2.fc1"}, {"net.2.0", "net.3"}, {"l009", "l10"}};
  for (const auto& [first, second] : names) {
    EXPECT_EQ(loaded({linear(second, 2), linear(first, 1)}), (Values{1, 0, 2, 0})) << first;
  }
}

TEST_F(Pairing, ADoubtAsksForTheOrder) {
  const std::vector modules{linear("head", 2), linear("encoder", 1)};
  EXPECT_THAT(refused(modules), HasSubstr(R"({.layers = {"encoder", "head"}})"));
  EXPECT_THAT(refused({linear("fc1", 1), linear("fc01", 2)}), HasSubstr(".layers"));
  EXPECT_THAT(refused({linear("a1", 1), linear("b2", 2)}), HasSubstr(".layers"));
  EXPECT_EQ(loaded(modules, {"encoder", "head"}), (Values{1, 0, 2, 0}));
  EXPECT_EQ(loaded(modules, {"head", "encoder"}), (Values{2, 0, 1, 0}));
  EXPECT_EQ(loaded({linear("0", 1), linear("2", 2)}, {"2", "0"}), (Values{2, 0, 1, 0}));
  EXPECT_EQ(loaded({linear("up.0", 1), linear("down.0", 2)}, {"up", "down"}), (Values{1, 0, 2, 0}));
  EXPECT_THAT(refused(modules, {"encoder", "tail"}), HasSubstr("\"tail\", which the file lacks"));
  EXPECT_THAT(refused(modules, {"head", "head"}), HasSubstr("twice"));
}

TEST_F(Pairing, ModuleListsThatMayTakeTurnsAskForTheOrder) {
  using Block = Residual<Dense<1, Relu>, Dense<1>>;
  using Net = Chain<Input<1>, Block, Block>;
  const auto named = [](const std::string& a, const std::string& b, const std::string& c,
                        const std::string& d) {
    return std::vector{linear(a, 1), linear(b, 2), linear(c, 3), linear(d, 4)};
  };
  const Values in_order{1, 0, 2, 0, 3, 0, 4, 0};
  const auto asks = HasSubstr("{.layers = {");
  const std::vector lists = named("fc1.0", "fc2.0", "fc1.1", "fc2.1");
  EXPECT_THAT(refused<Net>(lists), asks);
  EXPECT_EQ(loaded<Net>(lists, {"fc1.0", "fc2.0", "fc1.1", "fc2.1"}), in_order);
  EXPECT_EQ(loaded<Net>(lists, {"fc1", "fc2"}), (Values{1, 0, 3, 0, 2, 0, 4, 0}));
  EXPECT_THAT(refused<Net>(named("b.3.c1.0", "b.3.c2.0", "b.3.c1.1", "b.3.c2.1"), {"b"}), asks);
  EXPECT_THAT(refused<Net>(named("fc2.0", "fc1.1", "fc2.1", "fc2.2")), asks);

  // Sequentials, and one list of blocks, have no other likely order.
  EXPECT_EQ(loaded<Net>(named("b1.0", "b1.2", "b2.0", "b2.2")), in_order);
  EXPECT_EQ(loaded<Net>(named("b.0.0", "b.0.1", "b.1.0", "b.1.1")), in_order);
  EXPECT_EQ(loaded<Net>(named("b.0.fc1", "b.0.fc2", "b.1.fc1", "b.1.fc2")), in_order);
  EXPECT_EQ(loaded<Net>(named("b1.fc.0", "b1.fc.1", "b2.fc.0", "b2.fc.1")), in_order);
}

TEST_F(Pairing, EachGuessIsMarkedAndCanBeRefused) {
  const std::vector decoder{linear("dec3", 1), linear("dec2", 2)};
  EXPECT_EQ(guesses(decoder), "dec2 dec3 ");
  EXPECT_EQ(guesses(decoder, {"dec3", "dec2"}), "");
  EXPECT_EQ(guesses({linear("0", 1), linear("2", 2)}), "");
  using Wider = Chain<Input<1>, Dense<1, Relu>, Dense<2>>;
  EXPECT_EQ(guesses<Wider>({linear("fc2", 1), linear("fc1", 2, 2)}), "");
  using Mixed = Chain<Input<1>, Dense<1>, Dense<1, NoBias>>;
  EXPECT_EQ(guesses<Mixed>({without_bias("a", 2), linear("b", 1)}), "");

  const std::vector folding{linear("fc1", 1), norm("bn1", 5), linear("fc2", 2, 2)};
  EXPECT_EQ(guesses<Wider>(folding), "bn1 ");
  EXPECT_EQ(guesses<Wider>(folding, {"fc1", "bn1"}), "");
  EXPECT_EQ(guesses<Wider>({linear("0", 1), norm("1", 5), linear("3", 2, 2)}), "");
  EXPECT_EQ(guesses<Wider>({linear("m0", 1), norm("m1", 5), linear("m2", 2, 2)}), "m1 ");
  EXPECT_EQ((guesses<Chain<Input<1>, Dense<1, Relu>, Normalize, Dense<2>>>(folding)), "");
  using Twice = Chain<Input<1>, Normalize, Apply<Relu>, Normalize>;
  EXPECT_EQ(guesses<Twice>({norm("bn2", 1), norm("bn1", 2)}), "bn1 bn2 ");
}

TEST_F(Pairing, TheReportPrintsALineForEachModule) {
  Model<Pair> model;
  const std::string bytes = file_of({linear("b1.fc", 1), norm("b1.bn", 5), linear("b2.fc", 2)});
  LoadReport report;
  load(model, std::span(bytes), {.layers = {"b1", "b2"}, .report = &report});
  std::ostringstream text;
  text << report;
  EXPECT_EQ(text.str(),
            "\"b1.fc\" fills Dense<1> (layer 1)\n"
            "\"b1.bn\" folds into Dense<1> (layer 1); GUESS: its name does not show that it comes "
            "before the activation\n"
            "\"b2.fc\" fills Dense<1> (layer 2)\n");
  EXPECT_EQ(report.modules.at(2).layer, 2);
}

// Its parameters have the names of weight_norm's parts.
struct OwnNorm : Reverse {
  static constexpr auto parameters(Shape /*input*/) {
    return std::array{Parameter{"weight_g", {1}, 0}, Parameter{"weight_v", {1}, 0}};
  }
};

TEST_F(Pairing, PartsAndAliasesThatTheNetworkDoesNotCombineAreLeftAlone) {
  EXPECT_EQ((loaded<Chain<Input<1>, Custom<OwnNorm>>>(
                {{{"n.weight_g", {1}, 2}, {"n.weight_v", {1}, 3}}})),
            (Values{2, 3}));
  const std::string bytes = edited(file_of({without_bias("fc", 2)}), "{",
                                   R"({"__metadata__":{"net.0.weight":"fc.weight"},)");
  Model<Chain<Input<1>, Dense<1, NoBias>>> once;
  load(once, std::span(bytes));
  EXPECT_EQ(once.parameters()[0], 2);
}

TEST_F(Pairing, ARefusalsFirstLineHasTheCauseAndTheRemedy) {
  const auto first_line = [&](const std::vector<Module>& modules) {
    const std::string message = refused<Chain<Input<1>, Dense<1>>>(modules);
    return message.substr(0, message.find('\n'));
  };
  EXPECT_THAT(first_line({linear("fc", 1, 3)}),
              AllOf(HasSubstr("Dense<1> (layer 1), which needs weight [1, 1]"),
                    HasSubstr("\"fc\", with weight [3, 1]; give the Chain the file's")));
  EXPECT_THAT(first_line({linear("fc", 1), {{"step", {}}}}), HasSubstr("with step []; give"));
  EXPECT_THAT(first_line({without_bias("fc", 1)}), HasSubstr("give that layer NoBias"));
  const Filled bias{"fc.bias", {1}};
  EXPECT_THAT(first_line({{bias, {"fc.parametrizations.weight.original", {1, 1}}}}),
              HasSubstr("does not tell; call torch.nn.utils.parametrize.remove_parametrizations"));
  EXPECT_THAT(first_line({{bias, {"fc.weight_v", {1, 1}, 0}, {"fc.weight_g", {1, 1}, 1}}}),
              HasSubstr("\"fc.weight\", from weight_norm, comes to hold"));
  EXPECT_THAT(first_line({{bias, {"fc.weight_orig", {1, 1}}, {"fc.weight_mask", {2, 1}}}}),
              HasSubstr("weight_mask [2, 1] and weight_orig [1, 1]"));
}

TEST_F(Pairing, ShapesNeedNoNumbers) {
  using Wider = Chain<Input<1>, Dense<1>, Dense<2>>;
  const std::vector modules{linear("a", 2, 2), linear("b", 1)};
  EXPECT_EQ(loaded<Wider>(modules), (Values{1, 0, 2, 2, 0, 0}));
  EXPECT_THAT(refused<Wider>(modules, {"a", "b"}), HasSubstr("puts \"a\" before \"b\""));
  using Mixed = Chain<Input<1>, Dense<1>, Dense<1, NoBias>>;
  EXPECT_EQ(loaded<Mixed>({without_bias("a", 2), linear("b", 1)}), (Values{1, 0, 2}));
}

TEST_F(Pairing, AMisfitListsBothSides) {
  EXPECT_THAT(refused({linear("0", 1), linear("2", 2, 5)}),
              AllOf(HasSubstr("The file holds"), HasSubstr("2.weight [5, 1]"),
                    HasSubstr("The network needs"), HasSubstr("2.weight [1, 1] for Dense<1>")));
  EXPECT_THAT(refused({linear("fc", 1)}), HasSubstr("the network has 2 of the shape of Dense<1>"));
  EXPECT_THAT(refused({linear("0", 1), linear("2", 2), {{"scale", {}}}}), HasSubstr("scale []"));
  EXPECT_THAT(refused({linear("0", 1), without_bias("2", 2)}), HasSubstr("\"2\" has no bias"));
  using Bare = Chain<Input<1>, Dense<1, NoBias>>;
  EXPECT_THAT(refused<Bare>({linear("0", 1)}), HasSubstr("no place for tensor \"0.bias\""));
}

TEST_F(Pairing, ABatchNormFindsItsLayer) {
  const Values first{1, 5, 2, 0};
  const Values second{1, 0, 2, 5};
  EXPECT_EQ(loaded({linear("0", 1), norm("1", 5), linear("3", 2)}), first);
  EXPECT_EQ(loaded({linear("0", 1), linear("2", 2), norm("3", 5)}), second);
  EXPECT_EQ(loaded({linear("b1.fc", 1), linear("b2.fc", 2), norm("b2.bn", 5)}), second);
  EXPECT_EQ(loaded({without_bias("fc1", 1), linear("fc2", 2), norm("bn", 5)}), first);

  const std::vector unclear{linear("fc1", 1), linear("fc2", 2), norm("bn", 5)};
  EXPECT_THAT(refused(unclear), HasSubstr("could follow any of 2 layers"));
  EXPECT_EQ(loaded(unclear, {"fc1", "bn", "fc2"}), first);
  EXPECT_EQ(loaded(unclear, {"fc1", "fc2", "bn"}), second);
}

TEST_F(Pairing, ABatchNormNeverFoldsIntoTheWrongPlace) {
  using One = Chain<Input<1>, Dense<1, Relu>>;
  const auto cannot_fold = HasSubstr("put a Normalize in its place");
  EXPECT_THAT(refused<One>({linear("0", 1), norm("2", 5)}), cannot_fold);
  EXPECT_THAT(refused<One>({norm("0", 5), linear("1", 1)}), cannot_fold);
  EXPECT_THAT(refused<One>({norm("bn", 5), linear("fc", 1)}, {"bn", "fc"}), cannot_fold);
  using Bare = Chain<Input<1>, Dense<1, NoBias>>;
  EXPECT_THAT(refused<Bare>({without_bias("fc", 1), norm("bn", 5)}), HasSubstr("drop NoBias"));
  using Normalized = Chain<Input<1>, Normalize, Dense<1>>;
  const auto unfilled = HasSubstr("no BatchNorm for Normalize (layer 1)");
  EXPECT_THAT(refused<Normalized>({linear("fc", 1)}), unfilled);
  EXPECT_THAT(refused<Normalized>({linear("0", 1), norm("1", 5)}), unfilled);
  Module broken = norm("bn", 5);
  broken[1].value = -1;
  EXPECT_THAT(refused<One>({linear("fc", 1), broken}), HasSubstr("a variance of -1"));

  // A block that begins with its BatchNorm. Only what folds shows among the parameters.
  using Block = Chain<Input<1>, Dense<1, Relu>, Residual<Normalize, Apply<Relu>, Dense<1>>>;
  const Values first{1, 5, 2, 0};
  const auto asks = HasSubstr("{.layers = {...}}");
  EXPECT_EQ(loaded<Block>({linear("stem.0", 1), norm("stem.1", 5), norm("block.norm", 7),
                           linear("block.fc", 2)},
                          {"stem", "block"}),
            first);
  const std::vector blocks{linear("b1.fc", 1), norm("b1.bn", 5), norm("b2.bn", 7),
                           linear("b2.fc", 2)};
  EXPECT_THAT(refused<Block>(blocks), asks);
  EXPECT_EQ(loaded<Block>(blocks, {"b1.fc", "b1.bn", "b2.bn", "b2.fc"}), first);

  // The layers inside "body" share the root with "bn" as much as "head" does.
  const std::vector nested{linear("body.0", 1), norm("bn", 5), linear("head", 2)};
  EXPECT_THAT(refused(nested, {"body", "head"}), asks);
  EXPECT_EQ(loaded(nested, {"body", "bn", "head"}), first);

  // An activation before the Normalize makes three places for two BatchNorms.
  using Behind = Chain<Input<1>, Dense<1, Relu>, Normalize, Dense<1>>;
  const std::vector flat{linear("fc1", 1), norm("bn1", 5), norm("bn2", 7), linear("fc2", 2)};
  EXPECT_THAT(refused<Behind>(flat), asks);
  EXPECT_THAT(refused<Behind>(flat, {"fc1", "bn1"}), asks);
  EXPECT_EQ(loaded<Behind>(flat, {"fc1", "bn1", "bn2", "fc2"}), first);

  // The numbers show on which side of the activation it stands.
  EXPECT_THAT(refused<Behind>({linear("0", 1), norm("1", 5), linear("3", 2)}),
              HasSubstr("no BatchNorm for Normalize (layer 2)"));
  using Before = Chain<Input<1>, Dense<1>, Normalize, Apply<Relu>, Dense<1>>;
  EXPECT_THAT(refused<Before>({linear("0", 1), norm("2", 5), linear("3", 2)}), asks);

  // Outside the block, it may follow the sum.
  using Skip = Chain<Input<1>, Residual<Dense<1>>>;
  EXPECT_THAT(refused<Skip>({linear("block.fc", 1), norm("bn", 5)}), asks);
}

TEST_F(Pairing, HalvesConvertAtTheirEdges) {
  const auto file = [](const std::string& type, const auto& bits) {
    return with_header(R"({"weight":{"dtype":")" + type + R"(","shape":[4,1],"data_offsets":[0,)" +
                           std::to_string(sizeof(bits)) + "]}}",
                       std::string(reinterpret_cast<const char*>(bits.data()), sizeof(bits)));
  };
  Model<Chain<Input<1>, Dense<4, NoBias>>> model;
  const std::string halves = file("F16", std::array<std::uint16_t, 4>{1, 0x0400, 0xfbff, 0x7c00});
  load(model, std::span(halves));
  EXPECT_THAT(model.parameters(), testing::ElementsAre(0x1p-24F, 0x1p-14F, -65504.0F,
                                                       std::numeric_limits<float>::infinity()));
  EXPECT_THAT(refusal(model, file("F64", std::array{1.0, 2.0, 3.0, 1e300})), HasSubstr("1e+300"));
  EXPECT_THAT(refusal(model, file("I32", std::array{1, 2, 3, 4})), HasSubstr("is I32"));
}

}  // namespace
}  // namespace kinglet::test
