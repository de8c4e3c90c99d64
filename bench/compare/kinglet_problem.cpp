#include "bench/compare/kinglet_problem.hpp"

#include <kinglet/optimizers.hpp>

#include "src/cli/networks/burgers.hpp"
#include "src/expression/known_activations.hpp"
#include "src/graph/make_plan.hpp"

namespace comparison {
namespace {

detail::NetworkDescription single_layer(const Json& subject) {
  detail::Shape input;
  for (const int size : subject.at("input")) input.append(size);
  const int outputs = subject.at("outputs");
  if (!subject.contains("kernel")) return {input, {{detail::DenseSpec{outputs}}}};
  return {input, {{detail::ConvSpec{outputs, {.kernel = subject.at("kernel").get<int>()}}}}};
}

detail::Workload workload_of(const Json& subject) {
  detail::Workload result{
      .name = subject.at("name"), .network = {}, .loss = detail::workload("matexp").loss};
  if (subject.contains("input")) {
    result.network = single_layer(subject);
  } else if (result.name == "burgers") {
    result.network = detail::describe<detail::BurgersField>();
    result.batch_size = detail::burgers_points;
  } else {
    result = detail::workload(result.name);
  }
  result.batch_size = subject.value("batch", result.batch_size);
  return result;
}

Json shape_json(const detail::Shape& shape) { return std::vector(shape.begin(), shape.end()); }

Json pair_json(detail::Extent pair) { return {pair.height, pair.width}; }

// One dimension is a plane of one row.
Json sliding_json(const detail::Sliding& sliding, int rank) {
  const detail::Window window = sliding.window(rank);
  return {{"kernel", pair_json(window.kernel)},
          {"stride", pair_json(window.stride)},
          {"before", pair_json(sliding.pad_before.on(rank, 0))},
          {"after", pair_json(sliding.pad_after.on(rank, 0))}};
}

// The check of the results would show any option that is missing here.
Json layer_json(const detail::PlannedLayer& layer) {
  Json result{{"input", shape_json(layer.input)},
              {"output", shape_json(layer.output)},
              {"tensors", Json::array()}};
  for (const auto& tensor : layer.tensors) result["tensors"].push_back(shape_json(tensor.shape));

  const detail::LayerSpec& spec = layer.description.spec;
  result["kind"] = std::visit([](const auto& each) { return each.kind; }, spec);
  result["inner_count"] = layer.inner_count;
  if (const auto* conv = std::get_if<detail::ConvSpec>(&spec)) {
    result.update(sliding_json(conv->sliding, layer.input.rank));
    result["groups"] = conv->groups;
  } else if (const auto* pool = std::get_if<detail::MaxPoolSpec>(&spec)) {
    result.update(sliding_json(pool->sliding, layer.input.rank));
  }
  if (const auto& function = layer.description.activation) {
    result["activation"] = detail::built_in_name(*function).value_or("a functor");
  }
  return result;
}

}  // namespace

KingletProblem::KingletProblem(const Json& request)
    : workload(workload_of(request.at("subject"))),
      plan(detail::make_plan(workload.network)),
      data(plan, workload.loss, workload.batch_size) {}

Json export_problem(const Json& request) {
  const KingletProblem problem(request);
  const auto& data = problem.data;
  const kinglet::Adam adam;
  Json description{{"batch", data.samples},
                   {"loss", data.labels.empty() ? "squared" : "cross_entropy"},
                   {"adam",
                    {{"learning_rate", adam.learning_rate},
                     {"beta1", adam.beta1},
                     {"beta2", adam.beta2},
                     {"epsilon", adam.epsilon}}}};
  if (problem.workload.name == "burgers") description["loss"] = "burgers";
  for (const auto& layer : problem.plan.layers) description["layers"].push_back(layer_json(layer));

  const auto write = [&](const std::string& name, const auto& values) {
    write_bytes(request, name, std::as_bytes(std::span(values.data(), values.size())));
  };
  write("problem.json", description.dump());
  write("parameters", data.parameters);
  write("inputs", data.inputs);
  write("targets", data.targets);
  write("labels", data.labels);
  return description;
}

}  // namespace comparison
