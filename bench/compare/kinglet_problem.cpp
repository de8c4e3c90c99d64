#include "bench/compare/kinglet_problem.hpp"

#include <kinglet/activations.hpp>
#include <kinglet/optimizers.hpp>

#include "src/base/fail.hpp"
#include "src/expression/known_activations.hpp"
#include "src/graph/make_plan.hpp"

namespace comparison {
namespace {

using kinglet::Dense;
using kinglet::Relu;
using Policy = kinglet::Chain<kinglet::Input<16>, Dense<64, Relu>, Dense<64, Relu>, Dense<4>>;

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
  } else if (result.name == "policy") {
    result.network = detail::describe<Policy>();
  } else {
    result = detail::workload(result.name);
  }
  result.batch_size = subject.value("batch", result.batch_size);
  return result;
}

Json shape_json(const detail::Shape& shape) { return std::vector(shape.begin(), shape.end()); }

// The peers build each layer from its kind and kernel alone. The check of the results would show
// any other option that they had missed.
Json layer_json(const detail::PlannedLayer& layer) {
  Json result{{"input", shape_json(layer.input)},
              {"output", shape_json(layer.output)},
              {"tensors", Json::array()}};
  for (const auto& tensor : layer.tensors) result["tensors"].push_back(shape_json(tensor.shape));

  const detail::LayerSpec& spec = layer.description.spec;
  if (std::holds_alternative<detail::DenseSpec>(spec)) {
    result["kind"] = "Dense";
  } else if (std::holds_alternative<detail::FlattenSpec>(spec)) {
    result["kind"] = "Flatten";
  } else if (const auto* conv = std::get_if<detail::ConvSpec>(&spec)) {
    result.update({{"kind", "Conv"}, {"kernel", conv->sliding.kernel.width}});
  } else if (const auto* pool = std::get_if<detail::MaxPoolSpec>(&spec)) {
    result.update({{"kind", "MaxPool"}, {"kernel", pool->sliding.kernel.width}});
  } else {
    detail::fail("the peers' workers cannot build {}", layer.name);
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
