// Graphs that are no chain: branches, several inputs and outputs, functions and control flow.

#include <gmock/gmock.h>

#include <random>

#include "tests/convert/sketch.hpp"

namespace kinglet::test {
namespace {

using testing::HasSubstr;
using Text = const std::string&;

graphs::Subgraph body_of(Sketch sketch, std::initializer_list<std::string> inputs,
                         std::initializer_list<std::string> outputs) {
  sketch.graph.inputs.clear();
  sketch.graph.outputs.clear();
  for (Text name : inputs) sketch.graph.inputs.push_back({name});
  for (Text name : outputs) sketch.graph.outputs.push_back({name});
  return std::make_shared<const graphs::Graph>(std::move(sketch.graph));
}

TEST(Graph, BranchesStartAtTheirFork) {
  Sketch s({batch, 1});
  const auto times = [&](Text x, double factor) {
    return s("MatMul", {x, s.reals({1, 1}, {factor})});
  };
  Text trunk = s("Relu", {times("x", 2)});
  Text left = times(trunk, 3);
  Text right = times(trunk, 5);
  s("Add", {left, right});
  EXPECT_EQ(s.layers(), "Dense<1>+Relu Add >Dense<1> >Dense<1>");
  expect_close(s.run({1, -1}), {16, 0});
  s("Div", {s("Mul", {left, right}), s("Add", {left, s.number(1)})});
  EXPECT_EQ(s.model().values.size(), 3U) << "no weight is stored twice";
  expect_close(s.run({1}), {60.0 / 7});
}

TEST(Graph, AValueThatIsReadAgainIsNotFoldedAway) {
  Sketch s({batch, 2});
  Text linear = s("MatMul", {"x", s.reals({2, 2}, {1, 0, 0, -1})});
  Text bent = s("Relu", {s("Mul", {linear, s.reals({2}, {2, 3})})});
  s.graph.outputs = {{s("Concat", {bent, "x"}, {{"axis", 1}})}, {linear}};
  expect_close(s.run({1, 2}), {2, 0, 1, 2, 1, -2});
}

TEST(Graph, AnyAcyclicGraphFitsAnyLimitOnNesting) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    Sketch s({batch, 1});
    std::vector<std::pair<std::string, double>> values{{"x", 0.5}};
    for (int node = 0; node < round; ++node) {
      const auto [a, p] =
          values[values.size() - 1 - random() % std::min<std::size_t>(values.size(), 2)];
      const auto [b, q] = values[random() % values.size()];
      const std::string scaled = s("MatMul", {a, s.reals({1, 1}, {-0.75})});
      const auto kind = random() % 3;
      const std::string join = s(kind == 0 ? "Add" : kind == 1 ? "Sub" : "Max", {b, scaled});
      const double joined = kind == 0   ? q - 0.75 * p
                            : kind == 1 ? q + 0.75 * p
                                        : std::max(q, -0.75 * p);
      values.emplace_back(s("Sin", {join}), std::sin(joined));
    }
    s("Identity", {values.back().first});
    for (const int nesting : {3, 32}) {
      expect_close(outputs_of(graphs::import_graph(s.graph, {.nesting = nesting}), {0.5}),
                   {values.back().second});
    }
  }
}

TEST(Graph, InputsAndOutputsLieOneAfterAnother) {
  Sketch s({batch, 2});
  s.graph.inputs[0].axis_names = {"n", ""};
  s.graph.inputs.push_back(
      {"state", graphs::ElementType::float32, Integers{2, batch, 1}, {"", "n", ""}});
  s.graph.inputs.push_back({"count", graphs::ElementType::int64, Integers{}});
  Text sum = s("Add", {"x", "state"});
  Text half = s("Div", {"count", s.list({2})});
  Text best = s("ArgMax", {"x"}, {{"axis", 1}});
  s.graph.outputs = {{sum}, {s.number(7)}, {half}, {best}, {"state"}};
  EXPECT_EQ(s.model().ports.inputs,
            (std::vector<ModelPort>{{"x", 0, 2}, {"state", 2, 2}, {"count", 4, 1}}));
  EXPECT_EQ(s.model().ports.outputs.back(), (ModelPort{"state", 7, 2}));
  expect_close(s.run({1, 2, 10, 20, -5}), {11, 12, 21, 22, 7, -2, 1, 10, 20});

  s.options.outputs = {best, half};
  EXPECT_EQ(s.model().ports.inputs, (std::vector<ModelPort>{{"x", 0, 2}, {"count", 2, 1}}));
  expect_close(s.run({2, 2, 5}), {0, 2});
  s.options = {.outputs = {sum}, .fixed = {{"state", {3, 4}}}};
  expect_close(s.run({1, 2}), {4, 5, 5, 6});
  s.options.fixed["state"] = {1, 2, 3};
  EXPECT_THAT(s.refusal(), HasSubstr("gives it 3 values; give one, or all 2"));
  s.options = {.outputs = {half}, .fixed = {{"count", {0.5}}}};
  EXPECT_THAT(s.refusal(), HasSubstr("give whole numbers"));
  s.options = {.outputs = {"y"}};
  EXPECT_THAT(s.refusal(), HasSubstr("--output names \"y\", which is no tensor"));
  s.options = {.fixed = {{"y", {1}}}};
  EXPECT_THAT(s.refusal(), HasSubstr("but the inputs are \"x\" \"state\" \"count\""));
}

TEST(Graph, AFixedValueMustFitItsType) {
  using enum graphs::ElementType;
  const std::tuple<graphs::ElementType, double, double> cases[] = {
      {boolean, 1, 2},  {uint8, 255, 256},     {uint8, 0, -1},          {int8, -128, -129},
      {int8, 127, 128}, {int64, 0x1p63, 1e30}, {float32, 0x1p127, 1e60}};
  for (const auto& [type, good, bad] : cases) {
    Sketch s({batch, 1});
    s.graph.inputs.push_back({"k", type, Integers{}});
    s("Mul", {"x", s("CastLike", {"k", "x"})});
    s.options.fixed["k"] = {good};
    expect_close(s.run({1}), {good});
    s.options.fixed["k"] = {bad};
    EXPECT_THAT(s.refusal(), HasSubstr("in the range of " + type_name(type)));
    s.options = {.shapes = {{"k", {1}}}};
    EXPECT_THAT(s.refusal(), HasSubstr("the shape 1, but it has no axes"));
  }
}

TEST(Graph, AShapeSettlesOpenAxesOfThatName) {
  Sketch s({batch, batch});
  s.graph.inputs[0].axis_names = {"batch", "time"};
  s.graph.inputs.push_back(s.graph.inputs[0]);
  s.graph.inputs[1].name = "mask";
  s("Mul", {"x", "mask"});
  EXPECT_THAT(s.refusal(),
              HasSubstr("input \"mask\": axis 1 has no fixed size; pass --shape \"mask\"=1xN"));
  s.options.shapes["x"] = {1, 2};
  expect_close(s.run({1, 2, 3, 4}), {3, 8});
  s.options.shapes["x"] = {2};
  EXPECT_THAT(s.refusal(), HasSubstr("the shape 2, but it has ?x?"));
}

TEST(Graph, AFixedFirstAxisIsABatchOnlyIfItsRowsStayApart) {
  Sketch s({2, 2, 2});
  Text rows = s("Reshape", {s("Transpose", {"x"}, {{"perm", Integers{1, 0, 2}}}), s.list({4, 2})});
  Text product = s("Add", {s("MatMul", {rows, s.reals({2, 1}, {1, 10})}), s.number(1)});
  Text back = s("Transpose", {s("Reshape", {product, s.list({2, 2})})});
  s("Concat", {back, s.reals({2, 1}, {7, 7})}, {{"axis", 1}});
  expect_close(s.run({1, 2, 3, 4}), {22, 44, 7});
  s("Concat", {back, s.reals({2, 1}, {7, 8})}, {{"axis", 1}});
  std::string remarks;
  EXPECT_EQ(graphs::import_graph(s.graph, {}, {}, &remarks).network.input, (Shape{2, 2, 2}));
  EXPECT_THAT(remarks, HasSubstr("one sample is all of them"));
  expect_close(s.run({1, 2, 3, 4, 5, 6, 7, 8}), {22, 44, 7, 66, 88, 8});
}

TEST(Graph, AnOpenAxisThatMayBeNoBatchGetsARemark) {
  Sketch s({batch, 2});
  const auto remarks = [&](Text /*node*/) {
    std::string text;
    graphs::import_graph(s.graph, {}, s.options, &text);
    return text;
  };
  const auto remedy = HasSubstr("If it is no batch, pass --shape \"x\"=SIZES");
  EXPECT_EQ(remarks(s("Softmax", {s("Reshape", {"x", s.list({-1, 1, 2})})})), "");
  EXPECT_THAT(remarks(s("Softmax", {s("Reshape", {"x", s.list({1, -1})})})), remedy);
  EXPECT_THAT(remarks(s("Sub", {"x", s("Gather", {"x", s.list({-1})})})), remedy);
  EXPECT_THAT(remarks(s("Trilu", {"x"})), remedy);
  Text twice = s("Concat", {"x", "x"}, {{"axis", 0}});
  EXPECT_THAT(remarks(twice), remedy);
  s.options.shapes["x"] = {3, 2};
  EXPECT_EQ(remarks(twice), "");
}

TEST(Graph, AnyListOfIndicesCanBeGathered) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    const Integers shape{1, 7, 7, 7};
    const int axis = 1 + round % 3;
    Values indices;
    for (int runs = 1 + round % 2; runs > 0; --runs) {
      const auto distance = static_cast<int>(random() % 7) - 3;
      auto index = static_cast<int>(random() % 7);
      for (auto count = 1 + random() % 7; count > 0 && index >= 0 && index < 7; --count) {
        indices.insert(indices.end(), round % 5 == 0 ? 2 : 1,
                       std::exchange(index, index + distance));
      }
    }
    Sketch s(shape);
    const Values x = scattered(343);
    Text table = s.reals(shape, x);
    Text list = s.list(indices);
    s.graph.outputs = {{s("Gather", {"x", list}, {{"axis", axis}})},
                       {s("Gather", {table, list}, {{"axis", axis}})}};
    const Values y = s.run(x);
    ASSERT_EQ(y.size(), 2 * 49 * indices.size());
    ASSERT_EQ(row_of(y, 0, y.size() / 2), row_of(y, 1, y.size() / 2)) << round;
  }
}

TEST(Graph, IfTakesOneBranchOrComputesBoth) {
  Sketch s({batch, 1});
  Sketch yes({});
  Sketch no({});
  const graphs::Attributes branches{{"then_branch", body_of(yes, {}, {"x"})},
                                    {"else_branch", [&] {
                                       Text y = no("Mul", {"x", no.number(-2)});
                                       return body_of(no, {}, {y});
                                     }()}};
  s("If", {s("Equal", {s("Size", {"x"}), s.list({1})})}, branches);
  EXPECT_EQ(s.layers(), "");
  s("If", {s("Greater", {"x", s.number(0)})}, branches);
  expect_close(s.run({3, -3}), {3, 6});
}

TEST(Graph, ALoopIsWrittenOut) {
  Sketch s({batch, 3});
  Sketch round({});
  Text sum = round("Add", {"total", round("Gather", {"x", "i"}, {{"axis", 1}})});
  s("Loop", {s.list({3}), "", s.number(0)},
    {{"body", body_of(round, {"i", "go", "total"}, {"go", sum, sum})}});
  s.graph.nodes.back().outputs.emplace_back("history");
  s.graph.outputs.push_back({"history"});
  expect_close(s.run({1, 2, 4}), {7, 1, 3, 7});
  s.graph.nodes.back() = {
      "Loop",
      {"", "", "x"},
      {"n1", "history"},
      {{"body", body_of(round, {"i", "go", "total"}, {"go", "total", "total"})}}};
  EXPECT_THAT(error_from([&] { graphs::import_graph(s.graph, {.header_bytes = 2000}); }),
              HasSubstr("--header-bytes"));
}

TEST(Graph, ALoopEndsWhenItsBodySaysSo) {
  Sketch s({batch, 1});
  Sketch round({});
  Text again = round("Less", {"i", round.list({1})});
  Text twice = round("Add", {"total", "total"});
  s("Loop", {s.list({5}), "", "x"},
    {{"body", body_of(round, {"i", "go", "total"}, {again, twice})}});
  expect_close(s.run({1}), {4});
}

TEST(Graph, FunctionsTakeAttributesAndCannotRecurForEver) {
  Sketch s({batch, 1});
  Sketch leak({});
  Text y = leak("LeakyRelu", {"a"}, {{"alpha", graphs::AttributeReference{"slope"}}});
  s.graph.functions[{"", "Leak"}] = {body_of(leak, {"a"}, {y}), {{"slope", 0.5}}};
  s("Leak", {s("Leak", {"x"}, {{"slope", 0.25}})});
  expect_close(s.run({-8}), {-1});
  Text again = leak("Again", {leak("Again", {"a"})});
  s.graph.functions[{"", "Again"}] = {body_of(leak, {"a"}, {again})};
  s("Again", {"x"});
  EXPECT_THAT(error_from([&] { graphs::import_graph(s.graph, {.nesting = 3}); }),
              HasSubstr("--nesting"));
  EXPECT_THAT(error_from([&] { graphs::import_graph(s.graph, {.header_bytes = 9000}); }),
              HasSubstr("--header-bytes"));
}

}  // namespace
}  // namespace kinglet::test
