// Graphs that must not become a network.

#include <gmock/gmock.h>

#include <kinglet/error.hpp>
#include <sstream>

#include "tests/convert/sketch.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using testing::HasSubstr;
using Text = const std::string&;

// Each refusal is that of the newest node.
void expect_refused(const Sketch& s, Text reason) {
  const graphs::GraphNode& node = s.graph.nodes.back();
  EXPECT_THAT(s.refusal(), testing::AllOf(HasSubstr('"' + node.name + "\" (" + node.type + "): "),
                                          HasSubstr(reason)));
}

TEST(Refusal, NamesTheNodeTheOperatorAndTheAttribute) {
  Sketch s({batch, 2});
  s("Det", {"x"});
  EXPECT_EQ(s.refusal(),
            "node 1 \"n1\" (Det): Kinglet has no such operator; export the model without it");
  Sketch later({batch, 2});
  later("Det", {later("Relu", {"x"})});
  EXPECT_THAT(later.refusal(), HasSubstr("without it, or stop before it with --output \"n1\""));
  s("Relu", {"x"}, {{"alpha", 0.5}});
  expect_refused(s, "attribute \"alpha\" is not supported");
  s("LeakyRelu", {"x"}, {{"alpha", 1}});
  expect_refused(s, "attribute alpha has the wrong type");
  s("Cast", {"x"}, {{"to", 8}});
  expect_refused(s, "attribute to is string");
  s("BatchNormalization", {"x"}, {{"training_mode", 1}});
  expect_refused(s, "training mode");
  s("Relu", {"x"});
  s.graph.nodes.back().domain = "com.example";
  expect_refused(s, "com.example");
  s("Relu", {"\x1b[2J"});
  expect_refused(s, "no earlier node gives \"\\033[2J\"");
}

TEST(Refusal, ListsEveryObstacleWithItsRemedy) {
  Sketch s({batch, batch, 2}, 99);
  Text random = s("Multinomial", {s("Multinomial", {"x"})});
  Text volume = s("MaxPool", {s("Relu", {random})}, {{"kernel_shape", Integers{2, 2, 2}}});
  s("QuantizeLinear", {s("Resize", {volume}, {{"mode", "cubic"}})});
  EXPECT_THAT(s.refusal(),
              testing::MatchesRegex(
                  "it has 6 obstacles:\n"
                  "  opset 99: .*; export .*\n"
                  "  input \"x\": axis 1 .*; pass --shape .*\n"
                  "  node 1 .*Multinomial. and 1 more: .*sample in your own code; .*without it\n"
                  "  node 4 .*only 1-D and 2-D .*--output \"n3\"\n"
                  "  node 5 .*cubic.*--output \"n4\"\n"
                  "  node 6 .*before it is quantized.*"));
}

TEST(Refusal, SamplesOfAnOpenBatchAreNeverMixed) {
  Sketch s({batch, 2, 2});
  const auto refused = [&](Text /*node*/) { expect_refused(s, "samples cannot be mixed"); };
  refused(s("Softmax", {"x"}, {{"axis", 0}}));
  refused(s("ReduceMean", {"x"}));
  refused(s("ArgMax", {"x"}));
  refused(s("MatMul", {s("Transpose", {"x"}), s.weights({1, 2})}));
  refused(s("ReduceSum", {s("Unsqueeze", {"x", s.list({0})}), s.list({1})}));
  refused(s("LayerNormalization", {"x", s.number(1)}, {{"axis", 0}}));
  s.options.shapes["x"] = {3, 2, 2};
  EXPECT_EQ(s.model().network.input, (Shape{3, 2, 2}));
}

TEST(Refusal, AbsurdSizesAreNotAllocated) {
  Sketch s({batch, 1, 4});
  s("ConstantOfShape", {s.list({1e6, 1e6})});
  expect_refused(s, "--workspace-bytes");
  s("ConstantOfShape", {s.list({1e18, 1e18, 0})});
  expect_refused(s, "no tensor can have the shape");
  s("Conv", {"x", s.weights({1, 1, 1})}, {{"pads", Integers{1'000'000'000, 0}}});
  EXPECT_THAT(s.refusal(), HasSubstr("workspace_bytes"));

  Sketch wide({batch, 2'000'000'000});
  wide("LayerNormalization", {"x", wide.number(1)});
  expect_refused(wide, "--workspace-bytes");
}

TEST(Refusal, AGraphFarBeyondALimitIsNotBuilt) {
  const auto refusal = [](const Sketch& s, const FileLimits& limits) {
    return error_from([&] { graphs::import_graph(s.graph, limits); });
  };
  Sketch layers({batch, 2});
  Sketch powers({batch, 2});
  std::string x = "x";
  for (int i = 0; i < 100; ++i) {
    powers("Pow", {x, powers.number(1023)});
    x = layers("Softmax", {x});
  }
  EXPECT_THAT(refusal(layers, {.layers = 10}), testing::StartsWith("node 88 "));
  EXPECT_THAT(refusal(powers, {.operations = 10}),
              testing::ContainsRegex("^node . .*--operations"));
}

TEST(Refusal, RepeatedWorkOnOneTensorIsCounted) {
  const FileLimits tight{.workspace_bytes = 1 << 12};
  const auto refusal = [&](const Sketch& s) {
    return error_from([&] { graphs::import_graph(s.graph, tight); });
  };
  Sketch folds({batch, 500});
  const std::string scale = folds.weights({2});
  std::string x = folds("MatMul", {"x", folds.weights({500, 2})});
  for (int i = 0; i < 10; ++i) x = folds("Mul", {x, scale});
  EXPECT_EQ(graphs::import_graph(folds.graph, tight).values.size(), 1002U);
  for (int i = 0; i < 10; ++i) x = folds("Mul", {x, scale});
  EXPECT_THAT(refusal(folds), HasSubstr("--workspace-bytes"));

  Sketch labels({batch, 1});
  const std::string names =
      labels.tensor({graphs::ElementType::string, {1}, {}, {std::string(400, 'a')}});
  x = labels("ArgMax", {"x"}, {{"axis", 1}});
  for (int i = 0; i < 10; ++i) x = labels("ArrayFeatureExtractor", {names, x});
  EXPECT_THAT(refusal(labels), HasSubstr("--workspace-bytes"));
}

TEST(Refusal, WeightsAreFetchedOnce) {
  Sketch s({batch, 1});
  int fetches = 0;
  const auto stored = [&](const Integers& shape) {
    return s.tensor(
        {.shape = shape, .values = {}, .fetch = [&] { return Values{1.0 + ++fetches}; }});
  };
  const std::string weights = stored({1, 1});
  s("MatMul", {s("MatMul", {"x", weights}), weights});
  EXPECT_EQ(s.model().values, (Values{2, 2}));
  stored({50'000, 50'000});
  EXPECT_THAT(s.refusal(), HasSubstr("more than 2147483647 values"));
  EXPECT_EQ(fetches, 1);
}

TEST(Refusal, LimitsCanBeRaised) {
  Sketch s({batch, 1});
  std::string sum = s("MatMul", {"x", s.weights({1, 1})});
  for (int i = 0; i < 33; ++i) sum = s("Add", {"x", sum});
  expect_close(s.run({1}), {33 + scattered(1)[0]});
  EXPECT_EQ(
      detail::make_plan(graphs::import_graph(s.graph, {.nesting = 33}).network).layers.back().depth,
      33);
  EXPECT_THAT(error_from([&] { graphs::import_graph(s.graph, {.nesting = 33, .layers = 33}); }),
              HasSubstr("34 layers"));
  EXPECT_THAT(error_from([&] { graphs::import_graph(s.graph, {.nesting = 0}); }),
              HasSubstr("--nesting"));
}

// Whatever a node is given, it makes a valid network or an Error.
TEST(Refusal, NoInputsBreakAnOperator) {
  Sketch s({1, 2, 2});
  const std::vector<std::string> values{
      "", "x", s.number(2), s.weights({0}), s.list({0, -1}), s.weights({2, 2, 1})};
  int converted = 0;
  std::istringstream types(
      "Add ArgMax ArrayFeatureExtractor AveragePool BatchNormalization Cast CastLike Clip Concat "
      "ConstantOfShape Conv ConvTranspose DequantizeLinear Dropout Expand Flatten GRU Gather "
      "GatherElements Gemm GlobalAveragePool If InstanceNormalization LayerNormalization Loop "
      "MatMul Mod OneHot PRelu Pad Range ReduceLogSumExp ReduceMax ReduceProd Reshape Resize "
      "Scaler Shape Slice Softmax Split Squeeze Tile Transpose Trilu Unsqueeze Where ZipMap");
  for (std::string type; types >> type;) {
    for (std::size_t choice = 0; choice < 216; choice += sweeps_are_sampled() ? 7U : 1U) {
      std::vector<std::string> inputs;
      for (std::size_t rest = choice; rest != 0; rest /= 6) inputs.push_back(values[rest % 6]);
      s.graph.nodes.clear();
      s(type, inputs);
      try {
        const detail::StoredModel model = s.model();
        EXPECT_EQ(model.values.size(), detail::make_plan(model.network).stored_count()) << type;
        ++converted;
      } catch (const Error& error) {
        EXPECT_STRNE(error.what(), "");
      }
    }
  }
  EXPECT_GT(converted, 10);
}

}  // namespace
}  // namespace kinglet::test
