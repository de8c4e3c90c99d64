// Graphs that must not become a network.

#include <gmock/gmock.h>

#include <kinglet/error.hpp>

#include "tests/convert/sketch.hpp"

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
  s("Gemm", {"x", s.weights({2, 2})}, {{"transA", 1}});
  EXPECT_EQ(s.refusal(), "node 1 \"n1\" (Gemm): attribute transA is 1, and only 0 is supported");
  s("RNN", {"x"});
  expect_refused(s, "no such operator");
  s("Relu", {"x"}, {{"alpha", 0.5}});
  expect_refused(s, "attribute \"alpha\" is not supported");
  s("LeakyRelu", {"x"}, {{"alpha", 1}});
  expect_refused(s, "attribute alpha has the wrong type");
  s("Cast", {"x"}, {{"to", 7}});
  expect_refused(s, "attribute to is int64");
  s("BatchNormalization", {"x"}, {{"training_mode", 1}});
  expect_refused(s, "attribute training_mode is 1");
  s("Relu", {"x"});
  s.graph.nodes.back().domain = "com.example";
  expect_refused(s, "com.example");
  s("Relu", {"\x1b[2J"});
  expect_refused(s, "no earlier node gives \"\\033[2J\"");
}

TEST(Refusal, SamplesAreNeverMixed) {
  for (const std::int64_t size : {batch, std::int64_t{2}}) {
    Sketch s({size, 2, 2});
    const auto refused = [&](Text /*node*/) { expect_refused(s, "batch"); };
    refused(s("Softmax", {"x"}, {{"axis", 0}}));
    refused(s("Flatten", {"x"}, {{"axis", 2}}));
    refused(s("Flatten", {"x"}, {{"axis", 0}}));
    refused(s("Transpose", {"x"}));
    refused(s("ReduceMean", {"x"}));
    refused(s("ReduceMax", {"x"}));
    refused(s("Unsqueeze", {"x", s.list({0})}));
    refused(s("Reshape", {"x", s.list({-1, 2})}));
    refused(s("Reshape", {"x", s.list({1, -1})}));
    refused(s("Add", {"x", s.weights({1, 1, 1, 1})}));
    s("Add", {"x", s.weights({2, 1, 1})});
    expect_refused(s, "differs between samples");
  }
  Sketch s({batch, 2});
  s("Div", {"x", s("Cast", {s("Shape", {"x"}, {{"end", 1}})}, {{"to", 1}})});
  expect_refused(s, "depends on the size of the batch");
}

TEST(Refusal, WhatIsNoChainOfLayers) {
  Sketch s({batch, 2, 2});
  Text left = s("MatMul", {"x", s.weights({2, 2})});
  Text right = s("MatMul", {"x", s.weights({2, 2})});
  s("Add", {left, right});
  expect_refused(s, "two branches");
  s("Add", {left, s("Relu", {"x"})});
  expect_refused(s, "two branches");
  s("Sub", {left, "x"});
  expect_refused(s, "a skip connection can only be added");
  s("Mul", {left, "x"});
  expect_refused(s, "results of different layers");
  s("Concat", {left, right}, {{"axis", 1}});
  expect_refused(s, "one chain");
  s("LayerNormalization", {"x", s.weights({2})});
  expect_refused(s, "attribute axis");
  s("Sub", {"x", s("ReduceMean", {"x"}, {{"axes", Integers{-1}}})});
  expect_refused(s, "which differ");
  s("Add", {s("Less", {"x", s.number(0)}), "x"});
  expect_refused(s, "comparisons");
  s.graph.outputs = {{left}, {right}};
  EXPECT_THAT(s.refusal(), HasSubstr("2 outputs"));
  s.graph.inputs[0].shape = Integers{batch, batch, 2};
  EXPECT_THAT(s.refusal(), HasSubstr("axis 1 of input \"x\" has no fixed size"));
  s.graph.opset = 5;
  EXPECT_THAT(s.refusal(), HasSubstr("opset 5"));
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

TEST(Refusal, WeightsAreFetchedOnceAndOnlyForASoundGraph) {
  Sketch s({batch, 1});
  int fetches = 0;
  const auto stored = [&](const Integers& shape) {
    return s.tensor(
        {.shape = shape, .values = {}, .fetch = [&] { return Values{1.0 + ++fetches}; }});
  };
  const std::string weights = stored({1, 1});
  const std::string product = s("MatMul", {s("MatMul", {"x", weights}), weights});
  EXPECT_EQ(s.model().values, (Values{2, 2}));
  s("Rflu", {product});
  expect_refused(s, "no such operator");
  stored({50'000, 50'000});
  EXPECT_THAT(s.refusal(), HasSubstr("more than 2147483647 values"));
  EXPECT_EQ(fetches, 1);
}

TEST(Refusal, LimitsCanBeRaised) {
  Sketch s({batch, 1});
  std::string sum = s("MatMul", {"x", s.weights({1, 1})});
  for (int i = 0; i < 33; ++i) sum = s("Add", {"x", sum});
  expect_refused(s, "--nesting");
  EXPECT_EQ(graphs::import_graph(s.graph, {.nesting = 33}).values.size(), 1U);
  EXPECT_THAT(error_from([&] { graphs::import_graph(s.graph, {.nesting = 33, .layers = 33}); }),
              HasSubstr("34 layers"));
}

// Whatever a node is given, it makes a valid network or an Error.
TEST(Refusal, NoInputsBreakAnOperator) {
  Sketch s({1, 2, 2});
  const std::vector<std::string> values{
      "", "x", s.number(2), s.weights({0}), s.list({0, -1}), s.weights({2, 2, 1})};
  int converted = 0;
  for (const char* type : {"Add",
                           "ArgMax",
                           "ArrayFeatureExtractor",
                           "AveragePool",
                           "BatchNormalization",
                           "Cast",
                           "CastLike",
                           "Clip",
                           "Concat",
                           "ConstantOfShape",
                           "Conv",
                           "Dropout",
                           "Expand",
                           "Flatten",
                           "Gather",
                           "Gemm",
                           "GlobalAveragePool",
                           "LayerNormalization",
                           "MatMul",
                           "Mod",
                           "Pad",
                           "ReduceMax",
                           "ReduceMean",
                           "ReduceProd",
                           "Reshape",
                           "Scaler",
                           "Shape",
                           "Slice",
                           "Softmax",
                           "Squeeze",
                           "Transpose",
                           "Unsqueeze",
                           "Where",
                           "ZipMap"}) {
    for (std::size_t choice = 0; choice < 216; ++choice) {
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
