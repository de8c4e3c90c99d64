// Graphs as exporters write them.

#include "tests/convert/sketch.hpp"

namespace kinglet::test {
namespace {

using Text = const std::string&;

TEST(Import, LeakyReluHasItsOwnSlopeOrThatOfOnnx) {
  Sketch given({batch, 2});
  given("LeakyRelu", {"x"}, {{"alpha", double{0.3F}}});
  EXPECT_EQ(given.layers(), "Apply+LeakyRelu<0.3>");
  expect_close(given.run({-1, 2}), {-0.3, 2});
  Sketch left_out({batch, 2});
  left_out("LeakyRelu", {"x"});
  expect_close(left_out.run({-1, 2}), {-0.01, 2});
}

TEST(Import, RecognisesActivationsThatAreSpeltOut) {
  Sketch s({batch, 2});
  const auto gelu = [&](double root) {
    Text erf = s("Erf", {s("Div", {"x", s.number(root)})});
    s("Mul", {s("Mul", {"x", s("Add", {erf, s.number(1)})}), s.number(0.5)});
    return s.layers();
  };
  EXPECT_EQ(gelu(std::sqrt(2)), "Apply+Gelu");
  EXPECT_EQ(gelu(1.4141), "Apply+functor");
  expect_close(s.run({-1, 2}), {-0.5 * (1 + std::erf(-1 / 1.4141)), 1 + std::erf(2 / 1.4141)});

  Text cubic = s("Add", {"x", s("Mul", {s.number(0.044715), s("Pow", {"x", s.number(3)})})});
  Text bent = s("Tanh", {s("Mul", {s.number(0.7978845608), cubic})});
  s("Mul", {"x", s("Mul", {s.number(0.5), s("Add", {s.number(1), bent})})});
  EXPECT_EQ(s.layers(), "Apply+GeluTanh");
  s("Mul", {s("Sigmoid", {"x"}), "x"});
  EXPECT_EQ(s.layers(), "Apply+Silu");
  s("Where", {s("Greater", {"x", s.number(20)}), "x", s("Softplus", {"x"})});
  EXPECT_EQ(s.layers(), "Apply+Softplus");
  s("Log", {s("Add", {s("Exp", {"x"}), s.number(1)})});
  EXPECT_EQ(s.layers(), "Apply+Softplus");
  s("Clip", {"x", s.number(0), s.number(6)});
  EXPECT_EQ(s.layers(), "Apply+Relu6");
  s("Clip", {"x", "", s.number(1)});
  expect_close(s.run({-1, 2}), {-1, 1});
}

TEST(Import, FollowsLayerNormInEachSpelling) {
  Sketch s({batch, 2});
  const graphs::Attributes last{{"axes", Integers{-1}}};
  Text gain = s.reals({2}, {2, 3});
  Text bias = s.reals({2}, {10, 20});
  Text mean = s("ReduceMean", {"x"}, last);
  Text centred = s("Sub", {"x", mean});
  Text variance = s("ReduceMean", {s("Pow", {centred, s.number(2)})}, last);
  Text deviation = s("Sqrt", {s("Add", {variance, s.number(3)})});
  s("Add", {s("Mul", {s("Div", {centred, deviation}), gain}), bias});
  EXPECT_EQ(s.layers(), "LayerNormWithEpsilon<3>");
  expect_close(s.run({4, 6}), {9, 21.5});

  Text factor = s("Mul", {s("Reciprocal", {deviation}), gain});
  s("Add", {s("Mul", {"x", factor}), s("Sub", {bias, s("Mul", {mean, factor})})});
  EXPECT_EQ(s.layers(), "LayerNormWithEpsilon<3>");
  expect_close(s.run({4, 6}), {9, 21.5});

  Text rest = s("ReduceMean", {centred}, last);
  Text corrected = s("Max", {s("Sub", {variance, s("Mul", {rest, rest})}), s.number(0)});
  Text inverse = s("Reciprocal", {s("Sqrt", {s("Add", {corrected, s.number(3)})})});
  s("Add", {s("Mul", {centred, s("Mul", {inverse, gain})}), bias});
  EXPECT_EQ(s.layers(), "LayerNormWithEpsilon<3>");
  expect_close(s.run({4, 6}), {9, 21.5});

  s("Div", {centred, variance});  // which is none
  expect_close(s.run({2, 6}), {-0.5, 0.5});
}

TEST(Import, FoldsBatchNormOrMakesItANormalize) {
  Sketch s({batch, 1});
  const auto normalized = [&](Text x) {
    s("BatchNormalization",
      {x, s.reals({2}, {4, 6}), s.reals({2}, {1, 2}), s.reals({2}, {1, -1}), s.reals({2}, {3, 8})},
      {{"epsilon", 1.0}});
  };
  Text dense = s("Add", {s("MatMul", {"x", s.reals({1, 2}, {2, -3})}), s.reals({1, 2}, {1, 1})});
  normalized(dense);
  EXPECT_EQ(s.layers(), "Dense<2>");
  expect_close(s.run({1}), {5, 0});
  normalized(s("Relu", {dense}));
  EXPECT_EQ(s.layers(), "Dense<2>+Relu Normalize");
  expect_close(s.run({1}), {5, 4});
  s("Scaler", {"x"}, {{"offset", Values{3}}, {"scale", Values{2}}});
  EXPECT_EQ(s.layers(), "Normalize");
  expect_close(s.run({1}), {-4});
}

TEST(Import, KeepsChannelsLastAtBothEnds) {
  Sketch s({batch, 1, 2, 2});
  const auto conv = [&](Text x) {
    Text first = s("Transpose", {x}, {{"perm", Integers{0, 3, 1, 2}}});
    Text mixed = s("Conv", {first, s.reals({2, 2, 1, 1}, {1, 10, 0, 1})});
    Text last = s("Transpose", {mixed}, {{"perm", Integers{0, 2, 3, 1}}});
    return s("Relu", {s("Add", {last, s.reals({2}, {100, 0})})});
  };
  conv(conv("x"));
  EXPECT_EQ(s.layers(), "Permute<2, 0, 1> Conv<2, 1>+Relu Conv<2, 1>+Relu Permute<1, 2, 0>");
  expect_close(s.run({1, 2, 3, 4}), {241, 2, 283, 4});
  s("ReduceMean", {"x"}, {{"axes", Integers{1, 2}}, {"keepdims", 0}});
  expect_close(s.run({1, 2, 3, 6}), {2, 4});
  s("MatMul", {"x", s.reals({2, 1}, {1, 10})});
  expect_close(s.run({1, 2, 3, 4}), {21, 43});
}

TEST(Import, ReduceMaxPoolsAWholePlane) {
  Sketch s({batch, 2, 2, 3});
  const Values x{1, 6, 3, 4, 5, 2, -7, -8, -9, -4, -3, -5};
  s("ReduceMax", {"x"}, {{"axes", Integers{-2, -1}}});
  EXPECT_TRUE(s.layers().starts_with("MaxPool")) << s.layers();
  expect_close(s.run(x), {6, -3});
  s("ReduceMax", {"x"}, {{"axes", Integers{1, 2}}, {"keepdims", 0}});
  expect_close(s.run(x), {4, 6, 3});
}

TEST(Import, WorksOutRemaindersAndProductsOfConstants) {
  Sketch s({batch, 2});
  const auto added = [&](Text constant) {
    s("Add", {"x", s("Cast", {constant}, {{"to", 1}})});
    return s.run({0, 0});
  };
  expect_close(added(s("Mod", {s.list({-7, 7}), s.list({3, -3})})), {2, -2});
  expect_close(added(s("Mod", {s.list({-7, 7}), s.list({3})}, {{"fmod", 1}})), {-1, 1});

  Text matrix = s.reals({2, 3}, {1, 2, 3, 4, 5, 6});
  Text column = s("MatMul", {matrix, s.reals({3}, {1, 10, 100})});
  expect_close(added(column), {321, 654});
  expect_close(added(s("MatMul", {s.reals({2}, {2, -1}), column})), {-12, -12});
  s("MatMul", {"x", s("MatMul", {matrix, s.reals({3, 2}, {1, 0, 10, 1, 0, 2})})});
  expect_close(s.run({1, 10}), {561, 178});
}

TEST(Import, PadsAsAutoPadAndPadSay) {
  Sketch s({batch, 1, 3});
  Text kernel = s.reals({1, 1, 2}, {1, 10});
  s("Conv", {"x", kernel}, {{"auto_pad", "SAME_UPPER"}});
  expect_close(s.run({1, 2, 3}), {21, 32, 3});
  s("Conv", {"x", kernel}, {{"auto_pad", "SAME_LOWER"}, {"strides", Integers{2}}});
  expect_close(s.run({1, 2, 3}), {10, 32});
  Text padded = s("Pad", {"x", s.list({0, 0, 1, 0, 0, 0})});
  s("Conv", {padded, kernel});
  EXPECT_EQ(s.layers(), "Conv<1, 2>");
  expect_close(s.run({1, 2, 3}), {10, 21, 32});
  s("AveragePool", {padded}, {{"kernel_shape", Integers{2}}});
  EXPECT_EQ(s.layers(), "AvgPool<2>");
  expect_close(s.run({1, 2, 3}), {0.5, 1.5, 2.5});
  s("MaxPool", {padded}, {{"kernel_shape", Integers{2}}});
  expect_close(s.run({-1, -2, -3}), {0, -1, -2});
}

TEST(Import, TakesCeilModeWrittenAsPadding) {
  Sketch s({batch, 1, 4}, 9);
  const graphs::Attributes window{
      {"kernel_shape", Integers{3}}, {"strides", Integers{2}}, {"pads", Integers{0, 2}}};
  s("MaxPool", {"x"}, window);
  expect_close(s.run({-1, -2, -3, -4}), {-1, -3});
  s("AveragePool", {"x"}, window);
  expect_close(s.run({1, 2, 3, 4}), {2, 3.5});
  s.graph.nodes.back().attributes["count_include_pad"] = 1;
  EXPECT_NE(s.refusal().find("pads"), std::string::npos);
}

TEST(Import, TakesOneLongColumnOnlyAsTheOutput) {
  Sketch s({batch, 2});
  Text column = s("Reshape", {"x", s.list({-1, 1})});
  expect_close(s.run({1, 2, 3, 4}), {1, 2, 3, 4});
  s("Softmax", {column});
  expect_close(s.run({1, 2}), {1, 1});
}

TEST(Import, WorksOutShapesWithAnOpenBatch) {
  Sketch s({batch, 2, 3});
  Text shape = s("Shape", {"x"});
  Text first = s("Gather", {shape, s.tensor({graphs::ElementType::int64, {}, {0}})});
  Text rest = s("Slice", {shape, s.list({-1}), s.list({0}), "", s.list({-1})});
  s("Reshape", {"x", s("Concat", {s("Unsqueeze", {first, s.list({0})}), rest}, {{"axis", 0}})});
  EXPECT_EQ(s.layers(), "Reshape<3, 2>");
  s("Reshape", {"x", s("Concat", {s.list({-1}), s("ReduceProd", {rest})}, {{"axis", 0}})});
  EXPECT_EQ(s.layers(), "Flatten");
}

TEST(Import, TakesOneSampleWithNoBatch) {
  Sketch s({2});
  s("Softmax", {s("MatMul", {"x", s.weights({2, 3})})}, {{"axis", 0}});
  EXPECT_EQ(s.layers(), "Dense<3> Softmax");
}

TEST(Import, SoftmaxChangesItsAxesWithOpset13) {
  const double three = std::log(3);
  for (const std::int64_t opset : {12, 13}) {
    Sketch s({batch, 2, 2}, opset);
    s("Softmax", {"x"});
    expect_close(s.run({0, three, 0, three}),
                 opset == 12 ? Values{0.125, 0.375, 0.125, 0.375} : Values{0.25, 0.75, 0.25, 0.75});
  }
}

TEST(Import, FindsSkipConnections) {
  Sketch s({batch, 1});
  const auto times = [&](Text x, double factor) {
    return s("MatMul", {x, s.reals({1, 1}, {factor})});
  };
  Text rectified = s("Relu", {"x"});
  s("Add", {times(s("Add", {rectified, times(rectified, 2)}), 10), rectified});
  EXPECT_EQ(s.layers(), "Apply+Relu Residual >Residual >>Dense<1> >Dense<1>");
  expect_close(s.run({1, -1}), {31, 0});
  s("Sub", {rectified, times(s("Exp", {rectified}), 2)});
  expect_close(s.run({1, -1}), {1 - 2 * std::exp(1), -2});
}

TEST(Import, DropsTheLabelsOfAClassifierAndListsItsClasses) {
  Sketch s({batch, 1});
  Text yes =
      s("Sigmoid", {s("Add", {s("MatMul", {"x", s.reals({1, 1}, {2})}), s.reals({1, 1}, {-2})})});
  Text both = s("Concat", {s("Sub", {s.number(1), yes}), yes}, {{"axis", 1}});
  const std::vector<std::string> classes{"no", "yes"};
  Text names = s.tensor({graphs::ElementType::string, {2}, {}, classes});
  Text label =
      s("Reshape",
        {s("ArrayFeatureExtractor", {names, s("ArgMax", {both}, {{"axis", 1}})}), s.list({-1})});
  EXPECT_EQ(s.model().classes, classes);
  s("ZipMap", {both}, {{"classlabels_strings", classes}});
  s.graph.outputs.push_back({label});
  EXPECT_EQ(s.layers(), "Dense<1> Dense<2> Softmax");
  EXPECT_EQ(s.model().classes, classes);
  expect_close(s.run({1 + std::log(3) / 2}), {0.25, 0.75});
}

}  // namespace
}  // namespace kinglet::test
