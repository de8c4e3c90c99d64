#include "src/graph/make_plan.hpp"

#include <cmath>
#include <kinglet/detail/graph/builder.hpp>
#include <kinglet/detail/graph/walk.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "src/base/fail.hpp"
#include "src/base/shape_text.hpp"
#include "src/graph/spelling.hpp"

namespace kinglet::detail {
namespace {

constexpr Reason not_a_container{"it cannot hold other layers"};
constexpr Reason activation_arity{"an activation is a function of one value"};

struct TracedFunctions {
  using Function = Expression;

  template <class Functor, int Arity>
  static Expression of() {
    return trace_functor<Arity>(Functor{});
  }
  static bool is_identity(const Expression& function) {
    return function.nodes.at(static_cast<std::size_t>(function.outputs.at(0))).op ==
           Operator::input;
  }
};

// What the types of a Chain make sure of by themselves.
template <class Spec>
Inferred check_parts(const LayerDescription& layer) {
  const int arity = layer.activation ? layer.activation->input_count : 0;
  if (!std::is_base_of_v<ContainerSpec, Spec> && !layer.body.empty()) return not_a_container;
  if (!std::is_same_v<Spec, CombineSpec>) return arity > 1 ? activation_arity : Inferred(Shape{});
  return std::cmp_equal(arity, layer.body.size()) ? Inferred(Shape{}) : combine_functor;
}

template <class Builder>
void walk_layers(Walk<Builder>& walk, OpenLayer& container,
                 const std::vector<LayerDescription>& layers) {
  for (const LayerDescription& layer : layers) {
    const auto open = [&]<class Spec>(const Spec& spec) {
      return walk.open(spec, container.next_input(), check_parts<Spec>(layer));
    };
    OpenLayer opened = std::visit(open, layer.spec);
    walk_layers(walk, opened, layer.body);
    int function = -1;
    if constexpr (!std::is_void_v<Builder>) {
      if (layer.activation) function = walk.builder->graph.functions.push_back(*layer.activation);
    }
    container.take(std::visit([&](const auto& spec) { return walk.close(spec, opened, function); },
                              layer.spec));
  }
}

template <class Builder>
Tensor walk_network(Walk<Builder>& walk, const NetworkDescription& network) {
  const Tensor input{0, network.input};
  OpenLayer chain{.input = input, .results = {input}};
  walk_layers(walk, chain, network.layers);
  return chain.next_input();
}

void list_layers(const std::vector<LayerDescription>& layers, const List<WalkedLayer>& walked,
                 std::vector<PlannedLayer>& list) {
  for (const LayerDescription& layer : layers) {
    const auto [input, output, depth, inner_count] = walked[static_cast<int>(list.size())];
    // An inner container is kept without its body, which would be copied once for each level.
    LayerDescription kept = depth == 0 ? layer : LayerDescription{layer.spec, layer.activation};
    list.push_back(
        {std::move(kept), name_of(layer.spec), input, output, {}, {}, depth, inner_count});
    list_layers(layer.body, walked, list);
  }
}

// Turns "its input" into "its 6x4x4 input".
void insert_size(std::string& text, std::string_view phrase, Shape size) {
  const std::size_t start = text.find(phrase);
  if (start == std::string::npos || size.rank == 0) return;
  const std::string suffix = size.rank == 1 ? "-wide " : " ";
  text.insert(start + phrase.rfind(' ') + 1, join(size, "x") + suffix);
}

std::string explain(const Progress& refusal) {
  std::string text = refusal.result.reason->text;
  insert_size(text, "its input", refusal.input);
  insert_size(text, "the kernel", refusal.result.misfit);
  insert_size(text, "the result", refusal.result.misfit);
  insert_size(text, "the earlier results", refusal.result.output);
  return text;
}

ParameterTensor tensor_of(const DeclaredTensor& tensor) {
  auto [low, high, fan_in] = tensor.start;
  if (fan_in > 0) {
    high = 1 / std::sqrt(static_cast<double>(fan_in));
    low = -high;
  }
  return {std::string(tensor.name), tensor.shape, static_cast<std::size_t>(tensor.offset), low,
          high};
}

}  // namespace

Plan make_plan(const NetworkDescription& network) {
  Walk check(network.input);
  const Progress& end = check.progress;
  if (end.result.refused) fail("Input<{}>: {}", join(network.input, ", "), end.result.reason->text);
  walk_network(check, network);
  Plan plan;
  list_layers(network.layers, check.layers, plan.layers);
  if (end.result.refused) {
    fail("{} (layer {}): {}", plan.layers[std::size_t(end.layer - 1)].name, end.layer,
         explain(end));
  }

  GraphBuilder<TracedFunctions> builder(network.input, static_cast<int>(end.result.parameters));
  Walk build(network.input, &builder);
  builder.graph.output = walk_network(build, network).id;
  if (builder.stored_count() > largest_size) {
    fail("the network would store {} values, and the limit is {}", builder.stored_count(),
         largest_size);
  }
  for (const DeclaredTensor& tensor : builder.tensors) {
    PlannedLayer& layer = plan.layers[std::size_t(tensor.layer - 1)];
    (tensor.offset < end.result.parameters ? layer.tensors : layer.fixed)
        .push_back(tensor_of(tensor));
  }
  plan.graph = std::move(builder.graph);
  plan.parameter_count = static_cast<std::size_t>(end.result.parameters);
  plan.fixed_count = static_cast<std::size_t>(builder.stored_count()) - plan.parameter_count;
  plan.input_shape = network.input;
  plan.output_shape = end.result.output;
  plan.input_size = static_cast<int>(plan.input_shape.size());
  plan.output_size = static_cast<int>(plan.output_shape.size());
  return plan;
}

}  // namespace kinglet::detail
