// The operators that layers are written as. scripts/check-onnx.py runs such files.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "src/formats/onnx/graph.hpp"
#include "tests/convert/every_layer.hpp"

namespace kinglet::test {
namespace {

namespace graphs = detail::onnx_graph;

// Each node as its type, its operands and its attributes. An operand is x, the number of a node,
// a list of integers, or # and the shape of other numbers.
template <class... Layers>
std::string nodes_of() {
  const detail::StoredModel model = with_weights(detail::describe<Chain<Input<2, 3>, Layers...>>());
  const graphs::Graph graph = graphs::export_graph(model);
  std::map<std::string, std::string> names{{"input", "x"}};
  for (const auto& [name, tensor] : graph.initializers) {
    names[name] = is_integer(tensor->type) ? fmt::format("[{}]", fmt::join(tensor->values, ","))
                                           : fmt::format("#{}", fmt::join(tensor->shape, "x"));
  }
  std::vector<std::string> nodes;
  for (const graphs::GraphNode& node : graph.nodes) {
    std::string& text = nodes.emplace_back(node.type);
    names[node.outputs[0]] = std::to_string(nodes.size());
    for (const std::string& input : node.inputs) text += ' ' + names.at(input);
    for (const auto& [key, value] : node.attributes) {
      if (const auto* one = std::get_if<std::int64_t>(&value))
        text += fmt::format(" {}={}", key, *one);
      if (const auto* word = std::get_if<std::string>(&value))
        text += fmt::format(" {}={}", key, *word);
      if (const auto* list = std::get_if<graphs::Integers>(&value))
        text += fmt::format(" {}={}", key, fmt::join(*list, ","));
    }
  }
  return fmt::format("{}", fmt::join(nodes, "; "));
}

TEST(Export, WritesMovesAsPadsSlicesAndGathers) {
  EXPECT_EQ((nodes_of<Slice<1, 3, 1>>()), "Slice x [1] [3] [2]");
  EXPECT_EQ(nodes_of<Upsample<2>>(), "Gather x [0,0,1,1,2,2] axis=2");
  EXPECT_EQ((nodes_of<Padding<2, 1, Circular>>()),
            "Reshape x [0,2,1,3]; Pad 1 [0,0,0,2,0,0,0,1] mode=wrap; Reshape 2 [0,2,6]");
}

TEST(Export, JoinsBranchesAndLeavesOutWhatNothingReads) {
  EXPECT_EQ((nodes_of<Concat<Apply<Relu>, Slice<0, 1>>>()),
            "Relu x; Slice x [0] [1] [1]; Concat 1 2 axis=1");
  EXPECT_EQ((nodes_of<Multiply<Block<>, Slice<0, 1>>>()),
            "Slice x [0] [1] [1]; Gather 1 [0,0] axis=1; Mul x 2");
  EXPECT_EQ((nodes_of<Keep<"a">, Conv<4, 1>, Recall<"a">>()), "Identity x");
}

TEST(Export, UsesTheOperatorsThatOnnxHasForALayer) {
  EXPECT_EQ(nodes_of<PRelu>(), "PRelu x #2x1");
  EXPECT_EQ(nodes_of<BatchNorm>(), "BatchNormalization x #2 #2 #2 #2");
  EXPECT_EQ((nodes_of<ConvTranspose<4, 3, Relu, Stride<2>, Pad<1, 0>, OutputPad<1>, Groups<2>>>()),
            "ConvTranspose x #2x2x3 #4 group=2 kernel_shape=3 output_padding=1 pads=1,0 strides=2; "
            "Relu 1");
  EXPECT_EQ((nodes_of<LayerNormWith<LastAxis, NoWeight, NoBias>>()),
            "LayerNormalization x #3 axis=2");
}

TEST(Export, AvoidsWhatOnnxRuntimeGetsWrong) {
  EXPECT_THAT((nodes_of<ConvTranspose<1, 2, Dilation<2>, OutputPad<1>>>()),
              testing::AllOf(testing::HasSubstr("output_padding=0"), testing::HasSubstr("; Pad ")));
  EXPECT_THAT((nodes_of<Reshape<1, 2, 3>, Padding<1>, MaxPool<2>>()),
              testing::HasSubstr("Pad 1 [0,0,1,1,0,0,1,1] # mode=constant; MaxPool 2"));
}

template <class... Layers>
void expect_to_come_back() {
  const detail::StoredModel model =
      with_weights(detail::describe<Chain<Input<2, 3, 4>, Layers...>>());
  const detail::StoredModel back = graphs::import_graph(graphs::export_graph(model));
  const Values inputs = scattered(24, 1);
  expect_close(outputs_of(back, inputs), outputs_of(model, inputs));
}

TEST(Export, GivesTheSameResultsWhenItIsReadBack) {
  expect_to_come_back<Block<Conv<2, 1>, BatchNorm>, Apply<Relu>, BatchNorm>();
  expect_to_come_back<Keep<"a">, Conv<2, 1, Tanh>, Add<Block<>, Recall<"a">>>();
  expect_to_come_back<Combine<SavedGate, Apply<Tanh>, Block<>>, Padding<1, 2>>();
  expect_to_come_back<LayerNormWith<NoWeight>, LayerNormWith<NoBias>>();
  expect_to_come_back<ReduceSum<0, 2>>();
  expect_to_come_back<ReduceMean<1>, ReduceMin<0>, ReduceMax<2>>();
}

TEST(Export, BringsBackEveryLayerWithBranches) {
  const detail::StoredModel model = with_weights(detail::describe<Branching>());
  const Values inputs = scattered(Branching::input_size);
  expect_close(outputs_of(graphs::import_graph(graphs::export_graph(model)), inputs),
               outputs_of(model, inputs));
}

}  // namespace
}  // namespace kinglet::test
