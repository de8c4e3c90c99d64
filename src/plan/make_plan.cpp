#include "src/plan/make_plan.hpp"

#include <string>
#include <string_view>
#include <variant>

#include "src/fail.hpp"
#include "src/plan/lowering.hpp"
#include "src/plan/shape_text.hpp"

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
  insert_size(text, "the kernel", refusal.kernel);
  return text;
}

bool is_identity(const Expression& function) {
  return function.nodes.at(static_cast<std::size_t>(function.outputs.at(0))).op == Operator::input;
}

template <class Spec>
Inferred add_layer(Plan& plan, const Inferred& before, const LayerDescription& description,
                   const Spec& spec) {
  const std::string name = name_of(spec);
  const Inferred after = append_layer(before, spec);
  if (after.refused) {
    fail("{} (layer {}): {}", name, plan.layers.size() + 1, explain(after, before.output));
  }
  plan.layers.push_back({description, name, before.output, after.output, {}});
  LayerBuilder builder(plan);
  lower(spec, builder);
  if (description.activation && !is_identity(*description.activation)) {
    builder.add(
        {ActivationOperation{static_cast<int>(after.output.size()), *description.activation}});
  }
  return after;
}

}  // namespace

Plan make_plan(const NetworkDescription& network) {
  Inferred progress = check_input(network.input);
  if (progress.refused) fail("Input<{}>: {}", join(network.input, ", "), progress.reason->text);

  Plan plan;
  for (const LayerDescription& layer : network.layers) {
    progress = std::visit([&](const auto& spec) { return add_layer(plan, progress, layer, spec); },
                          layer.spec);
  }
  plan.input_shape = network.input;
  plan.output_shape = progress.output;
  plan.input_size = static_cast<int>(plan.input_shape.size());
  plan.output_size = static_cast<int>(plan.output_shape.size());
  return plan;
}

}  // namespace kinglet::detail
