// Each loss as a subgraph: its terms for one sample, their derivatives, and their sum.

#include <kinglet/detail/trace.hpp>
#include <kinglet/losses.hpp>
#include <utility>

#include "src/expression/differentiate.hpp"
#include "src/graph/transforms.hpp"

namespace kinglet::detail {
namespace {

bool is_squared_error(const Expression& function) {
  static const Expression as_power = trace_loss(MeanSquaredError{});
  static const Expression as_product = trace_loss([](Traced prediction, Traced target) {
    return (prediction - target) * (prediction - target);
  });
  return function == as_power || function == as_product;
}

class LossBuilder {
 public:
  LossBuilder(Graph& graph, bool goes_backward)
      : graph_(graph), size_(graph.values[graph.output].size), goes_backward_(goes_backward) {
    graph.sample_weight = value(1);
  }

  ValueId from_caller() { return scaled(graph_.targets = value(size_)); }

  ValueId mean_of_output() {
    const int writer = graph_.writers()[graph_.output];
    const Operation last = writer < 0 ? Operation{} : graph_.operations[writer];
    if (last.is<op::Map>() && is_squared_error(graph_.functions[last.as<op::Map>()->function])) {
      for (const int side : {1, 0}) {
        if (last.inputs[side] != graph_.targets && last.inputs[side] != graph_.input) continue;
        graph_.output = last.inputs[1 - side];
        return squared_error(last.inputs[side]);
      }
    }
    const ValueId ones = value(size_);
    const Expression one = trace(0, [](const Traced* /*none*/) -> Traced { return 1; });
    add(op::Map{graph_.functions.push_back(one)}, {}, {ones});
    return finish(graph_.output, -1, ones);
  }

  ValueId operator()(const ElementwiseLossPlan& loss) {
    graph_.targets = value(size_);
    if (is_squared_error(loss.function)) return squared_error(graph_.targets);
    const List<ValueId> terms = map(loss.function, 1, size_, false);
    if (goes_backward_ || !loss.is_binary) return finish(terms[0], -1, terms.back());
    const Expression is_correct = trace_loss([](Traced logit, Traced target) -> Traced {
      return (logit > 0 && target > 0.5) || (logit <= 0 && target <= 0.5);
    });
    return finish(terms[0], map(is_correct, 1, size_, false)[0], -1);
  }

  ValueId operator()(const SampleLossPlan& loss) {
    graph_.targets = value(loss.target_size);
    const List<ValueId> terms = map(loss.function, size_, 1, true);
    return finish(terms[0], -1, terms.back());
  }

  ValueId operator()(const CrossEntropyPlan& loss) {
    const op::CrossEntropyTerms terms{graph_.constants.size()};
    for (std::size_t i = 0; i < static_cast<std::size_t>(size_); ++i) {
      const double weight = loss.class_weights.empty() ? 1 : loss.class_weights.at(i);
      graph_.constants.push_back(weight * loss.label_smoothing / size_);
      graph_.constants.push_back(weight * (1 - loss.label_smoothing));
    }
    const List<ValueId> results{value(1), value(1), value(size_)};
    add(terms, {graph_.output, graph_.targets = value(1)}, results);
    return finish(results[0], results[1], results[2]);
  }

 private:
  ValueId value(int size) { return graph_.values.push_back({size}); }
  ValueId output_gradient() {
    return graph_.values.push_back({.size = size_, .gradient_of = graph_.output});
  }

  void add(const Primitive& primitive, List<ValueId> inputs, List<ValueId> outputs,
           Pass pass = Pass::loss) {
    graph_.operations.push_back({primitive, std::move(inputs), std::move(outputs), 0, pass});
  }

  ValueId squared_error(ValueId targets) {
    const ValueId gradient = output_gradient();
    add(op::SquaredError{}, {graph_.output, targets, graph_.sample_weight},
        {gradient, graph_.totals = value(1)});
    return gradient;
  }

  // Of the output and the targets. Returns the terms and, for a backward pass, their derivatives by
  // the function's first `variables` arguments.
  List<ValueId> map(const Expression& function, int variables, int terms, bool is_of_sample) {
    List<ValueId> results{value(terms)};
    if (goes_backward_) results.push_back(value(size_));
    const int number = graph_.functions.push_back(
        goes_backward_ ? with_derivatives(function, variables) : function);
    add(op::Map{number, is_of_sample}, {graph_.output, graph_.targets}, results);
    return results;
  }

  ValueId finish(ValueId terms, ValueId correct, ValueId derivatives) {
    List<ValueId> inputs{terms, graph_.sample_weight};
    if (correct >= 0) inputs.push_back(correct);
    add(op::SumLoss{}, inputs, {graph_.totals = value(1)});
    return goes_backward_ ? scaled(derivatives) : -1;
  }

  ValueId scaled(ValueId derivatives) {
    const ValueId gradient = output_gradient();
    add(op::ScaleGradient{}, {derivatives, graph_.sample_weight}, {gradient}, Pass::input_gradient);
    return gradient;
  }

  Graph& graph_;
  int size_;
  bool goes_backward_;
};

}  // namespace

ValueId add_loss(Graph& graph, const std::optional<LossPlan>& loss, Passes passes) {
  LossBuilder builder(graph, passes.go_backward());
  if (!passes.loss) return builder.from_caller();
  return loss ? std::visit(builder, *loss) : builder.mean_of_output();
}

}  // namespace kinglet::detail
