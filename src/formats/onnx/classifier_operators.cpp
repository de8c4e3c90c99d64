// What turns scores into labels. import.cpp drops those where they are a classifier's tail.

#include <cmath>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// The least position at which no other value beats this one, or the greatest.
SymbolicValue arg_extreme(const Call& call) {
  const bool is_max = call.node.type == "ArgMax";
  const bool takes_last = call.integer("select_last_index", 0) != 0;
  const SymbolicValue& x = call.value(0);
  const std::size_t axis = call.axis(0);
  const Integers shape = call.shape(0);
  const Constant axes = make_list({std::int64_t(axis)});
  const SymbolicValue best = call(is_max ? "ReduceMax" : "ReduceMin", {x, axes});
  const SymbolicValue loses = call(is_max ? "Less" : "Greater", {x, best});
  const Constant worst = make_number(takes_last ? 0 : double(shape[axis] - 1), ElementType::int64);
  const SymbolicValue places =
      call("Where", {loses, worst, positions(call, shape[axis], shape.size() - axis - 1)});
  SymbolicValue index = call(takes_last ? "ReduceMax" : "ReduceMin", {places, axes},
                             {{"keepdims", call.integer("keepdims", 1)}});
  const auto* scores = call.get_if<PendingValue>(0);
  if (is_max && scores != nullptr && axis + 1 == shape.size() && shape[axis] == scores->size()) {
    call.import.labels[key_of(call.computed(index))] = *scores;
  }
  return index;
}

SymbolicValue zip_map(const Call& call) {
  PendingValue scores = call.pending(0);
  if (scores.shape.empty() || scores.shape.back() != scores.size()) {
    fail("its input of shape {} is not one score for each class", shape_text(scores.shape));
  }
  std::vector<std::string>& classes = call.import.classes;
  classes = call.find<std::vector<std::string>>("classlabels_strings")
                .value_or(std::vector<std::string>());
  for (const std::int64_t label : call.find<Integers>("classlabels_int64s").value_or(Integers())) {
    classes.push_back(std::to_string(label));
  }
  return scores;
}

// Picks columns, or the name of a label. A name that is text stays its index.
SymbolicValue extract_features(const Call& call) {
  const auto* names = call.get_if<Constant>(0);
  const auto* label = call.get_if<PendingValue>(1);
  const auto gather = [&] {
    const SymbolicValue indices = reshaped(call, call.value(1), {count_of(call.shape(1))});
    return widened(call, call("Gather", {call.value(0), indices}, {{"axis", std::int64_t{-1}}}), 2);
  };
  if (names == nullptr || label == nullptr || !call.import.labels.contains(key_of(*label))) {
    return gather();
  }
  // Each becomes a string, which takes the room of four values or more.
  call.reserve({count_of((*names)->shape), 4});
  for (const std::string& name : (*names)->strings) call.reserve({std::ssize(name) / 8});
  call.import.classes = (*names)->strings;
  for (const double number : (*names)->values) {
    if (!(std::abs(number) < 0x1p53)) fail("the label {} is too large to be kept exactly", number);
    call.import.classes.push_back(fmt::format("{}", number));
  }
  if ((*names)->type == ElementType::string) {
    call.import.has_text_labels = true;
    return *label;
  }
  PendingValue named = call.computed(gather());
  call.import.labels[key_of(named)] = call.import.labels.at(key_of(*label));
  return named;
}

}  // namespace

std::optional<PendingValue> two_classes(const Call& call) {
  const auto* first = call.get_if<PendingValue>(0);
  const auto* second = call.get_if<PendingValue>(1);
  if (call.inputs.size() != 2 || first == nullptr || second == nullptr ||
      first->step != second->step || first->shape != Integers{1, 1} ||
      second->shape != first->shape || call.axis(0) != 1 || first->batch != second->batch ||
      first->batch == BatchPlace{1}) {
    return std::nullopt;
  }
  Steps& steps = call.steps();
  const int yes = steps.functions.apply(Operator::sigmoid, 0);
  const int no = steps.functions.apply(Operator::subtract, steps.functions.constant(1), yes);
  if (first->function != no || second->function != yes) return std::nullopt;
  // [1 - sigmoid(z), sigmoid(z)] is the Softmax of [0, z].
  const std::size_t pair =
      steps.add(steps.view(first->after(first->step), {1}), DenseSpec{2, false}, {0, 1});
  return second->after(steps.add(pair, SoftmaxSpec{}), {1, 2});
}

std::vector<KnownOperator> classifier_operators() {
  return {{"ArgMax", arg_extreme, 1, {"axis", "keepdims", "select_last_index"}},
          {"ArgMin", arg_extreme, 1, {"axis", "keepdims", "select_last_index"}},
          {"ZipMap", zip_map, 1, {"classlabels_int64s", "classlabels_strings"}, "ai.onnx.ml"},
          {"ArrayFeatureExtractor", extract_features, 2, {}, "ai.onnx.ml"}};
}

}  // namespace kinglet::detail::onnx_graph
