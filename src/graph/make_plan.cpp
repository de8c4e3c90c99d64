#include "src/graph/make_plan.hpp"

#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "src/base/fail.hpp"
#include "src/base/shape_text.hpp"
#include "src/graph/lowering.hpp"

namespace kinglet::detail {
namespace {

// Turns "its input" into "its 6x4x4 input".
void insert_size(std::string& text, std::string_view phrase, Shape size) {
  const std::size_t start = text.find(phrase);
  if (start == std::string::npos || size.rank == 0) return;
  const std::string suffix = size.rank == 1 ? "-wide " : " ";
  text.insert(start + phrase.find(' ') + 1, join(size, "x") + suffix);
}

std::string explain(const Inferred& refusal, Shape input) {
  std::string text = refusal.reason->text;
  insert_size(text, "its input", input);
  insert_size(text, "the kernel", refusal.misfit);
  insert_size(text, "the result", refusal.misfit);
  return text;
}

bool is_identity(const Expression& function) {
  return function.nodes.at(static_cast<std::size_t>(function.outputs.at(0))).op == Operator::input;
}

Inferred add_layer(Plan& plan, const Inferred& before, const LayerDescription& layer, int depth) {
  const std::string name = std::visit([](const auto& spec) { return name_of(spec); }, layer.spec);
  const std::size_t index = plan.layers.size();
  const int number = static_cast<int>(index) + 1;
  const auto checked = [&](const Inferred& result) {
    if (result.refused) fail("{} (layer {}): {}", name, number, explain(result, before.output));
    return result;
  };
  Inferred after =
      checked(std::visit([&](const auto& spec) { return append_layer(before, spec); }, layer.spec));
  // An inner Residual is kept without its body, which would be copied once for each level.
  LayerDescription kept = depth == 0 ? layer : LayerDescription{layer.spec, layer.activation};
  plan.layers.push_back({std::move(kept), name, before.output, after.output, {}, {}, depth});
  LayerBuilder builder(plan);
  std::visit([&](const auto& spec) { lower(spec, builder); }, layer.spec);

  if (std::holds_alternative<ResidualSpec>(layer.spec)) {
    for (const LayerDescription& inner : layer.body)
      after = add_layer(plan, after, inner, depth + 1);
    after = checked(ResidualSpec::close(before.output, after));
    plan.layers[index].inner_count = static_cast<int>(plan.layers.size()) - number;
    plan.operations.push_back({JoinOperation{}, number});
  } else if (!layer.body.empty()) {
    fail("{} (layer {}): only a Residual holds other layers", name, number);
  }
  if (layer.activation && !is_identity(*layer.activation)) {
    plan.operations.push_back(
        {ActivationOperation{static_cast<int>(after.output.size()), *layer.activation}, number});
  }
  return after;
}

void move_fixed_behind_parameters(Plan& plan) {
  if (plan.stored_count() > largest_size) {
    fail("the network would store {} values, and the limit is {}", plan.stored_count(),
         largest_size);
  }
  for (PlannedLayer& layer : plan.layers) {
    for (ParameterTensor& tensor : layer.fixed) tensor.offset += plan.parameter_count;
  }
  for (Operation& operation : plan.operations) {
    if (auto* normalize = std::get_if<NormalizeOperation>(&operation.kind)) {
      normalize->fixed += static_cast<int>(plan.parameter_count);
    }
  }
}

}  // namespace

Plan make_plan(const NetworkDescription& network) {
  Inferred progress = check_input(network.input);
  if (progress.refused) fail("Input<{}>: {}", join(network.input, ", "), progress.reason->text);

  Plan plan;
  for (const LayerDescription& layer : network.layers)
    progress = add_layer(plan, progress, layer, 0);
  move_fixed_behind_parameters(plan);
  plan.input_shape = network.input;
  plan.output_shape = progress.output;
  plan.input_size = static_cast<int>(plan.input_shape.size());
  plan.output_size = static_cast<int>(plan.output_shape.size());
  return plan;
}

}  // namespace kinglet::detail
