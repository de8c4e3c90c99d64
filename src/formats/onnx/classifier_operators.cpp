// The tail that turns a classifier's scores into labels. Only the names of its classes are kept.

#include <cmath>

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

const PendingValue& scores_of(const Call& call) {
  const PendingValue& scores = call.pending(0);
  if (scores.shape.empty() || scores.shape.back() != scores.size()) {
    fail("its input of shape {} is not one score for each class", shape_text(scores.shape));
  }
  return scores;
}

SymbolicValue arg_max(const Call& call) {
  const PendingValue& scores = scores_of(call);
  const std::size_t axis = axis_among(scores.shape.size(), call.integer("axis", 0), "axis");
  call.keep_batch(axis, "axis");
  if (axis + 1 != scores.shape.size()) fail("attribute axis is {}, not that of the classes", axis);
  if (call.import.classes.empty()) {
    call.reserve({scores.size(), 4});
    for (std::int64_t i = 0; i < scores.size(); ++i)
      call.import.classes.push_back(std::to_string(i));
  }
  return Label{scores};
}

SymbolicValue zip_map(const Call& call) {
  std::vector<std::string>& classes = call.import.classes;
  classes = call.find<std::vector<std::string>>("classlabels_strings")
                .value_or(std::vector<std::string>());
  for (const std::int64_t label : call.find<Integers>("classlabels_int64s").value_or(Integers())) {
    classes.push_back(std::to_string(label));
  }
  return scores_of(call);
}

SymbolicValue look_up_label(const Call& call) {
  const auto* names = call.get_if<Constant>(0);
  const auto* label = call.get_if<Label>(1);
  if (names == nullptr || label == nullptr) fail("it can only look up the label of an ArgMax");
  // Each becomes a string, which takes the room of four values or more.
  call.reserve({count_of((*names)->shape), 4});
  for (const std::string& name : (*names)->strings) call.reserve({std::ssize(name) / 8});
  call.import.classes = (*names)->strings;
  for (const double number : (*names)->values) {
    if (!(std::abs(number) < 0x1p53)) fail("the label {} is too large to be kept exactly", number);
    call.import.classes.push_back(fmt::format("{}", number));
  }
  return *label;
}

}  // namespace

PendingValue two_classes(const Call& call) {
  Steps& steps = call.steps();
  const int yes = steps.functions.apply(Operator::sigmoid, 0);
  const int no = steps.functions.apply(Operator::subtract, steps.functions.constant(1), yes);
  const PendingValue& first = call.pending(0);
  const auto* second = call.get_if<PendingValue>(1);
  if (call.inputs.size() != 2 || second == nullptr || first.step != second->step ||
      first.function != no || second->function != yes || first.shape != Integers{1, 1} ||
      second->shape != first.shape || first.batch_axis != 0 ||
      axis_among(2, call.integer("axis", 0), "axis") != 1) {
    fail("it joins the results of layers, and a network is one chain of them");
  }
  // [1 - sigmoid(z), sigmoid(z)] is the Softmax of [0, z].
  const std::size_t pair =
      steps.add(steps.view({first.step, first.shape}, {1}), DenseSpec{2, false}, {0, 1});
  return {steps.add(pair, SoftmaxSpec{}), {1, 2}};
}

std::vector<KnownOperator> classifier_operators() {
  return {{"ArgMax", arg_max, 1, {"axis", "keepdims", "select_last_index"}},
          {"ZipMap", zip_map, 1, {"classlabels_int64s", "classlabels_strings"}, "ai.onnx.ml"},
          {"ArrayFeatureExtractor", look_up_label, 2, {}, "ai.onnx.ml"}};
}

}  // namespace kinglet::detail::onnx_graph
