#include <string>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/formats/safetensors/json_writer.hpp"
#include "src/formats/safetensors/model_file.hpp"
#include "src/formats/safetensors/stored_model.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/model_state.hpp"

namespace kinglet::detail {
namespace {

template <class T>
void write_layers(const Plan& plan, const T* stored, SafetensorsWriter& writer) {
  for (const StoredLayer& source : stored_layers(plan)) {
    const std::string start = source.prefix + '.';
    for (const ParameterTensor& tensor : source.plain_tensors()) {
      writer.add(start + tensor.name, tensor.shape, stored + tensor.offset);
    }
    if (source.is<NormalizeSpec>()) {
      const std::vector<ParameterTensor>& fixed = source.layer->fixed;
      for (std::size_t i = 0; i < fixed.size(); ++i) {
        writer.add(start + normalize_names[i], fixed[i].shape, stored + fixed[i].offset);
      }
      const std::vector<T> variances(source.channels(), static_cast<T>(unit_variance));
      writer.add(start + "running_var", fixed[0].shape, variances.data());
    }
    if (source.takes_batch_norm()) writer.add_zero_counter(start + batch_counter);
  }
}

}  // namespace

template <class T>
SafetensorsWriter model_writer(const Plan& plan, const T* stored,
                               const std::vector<std::string>& classes, bool narrows) {
  const NetworkDescription network = network_of(plan);
  SafetensorsWriter writer(narrows);
  writer.make_room<T>(plan.stored_count() + plan.fixed_count);  // a Normalize adds its variances
  writer.metadata = {{"format", "pt"},  // tells other tools that the layouts are PyTorch's
                     {version_key, std::to_string(version_needed(network.layers))},
                     {network_key, network_json(network)}};
  if (!classes.empty()) writer.metadata[classes_key] = json_text(classes);
  write_layers(plan, stored, writer);
  return writer;
}

void write_sample_rate(SafetensorsWriter& writer, std::optional<double> rate) {
  if (rate) writer.metadata[sample_rate_key] = fmt::format("{}", *rate);
}

template <class T>
void save_model(const ModelCore<T>& model, const std::string& path) {
  const FlushSubnormals standard_mode;
  const ModelState<T>& state = *model.state("save");
  SafetensorsWriter writer = model_writer(state.plan, state.stored.data(), state.classes);
  write_sample_rate(writer, state.sample_rate);
  write_ports(writer, state.ports);
  writer.write("save", path);
}

void write_model_file(const StoredModel& model, const std::string& path) {
  constexpr std::string_view call = "save";
  const Plan plan = make_plan(model.network);
  if (model.values.size() != plan.stored_count()) {
    fail("{}: the network stores {} values, but there are {}", call, plan.stored_count(),
         model.values.size());
  }
  SafetensorsWriter writer =
      model_writer(plan, model.values.data(), model.classes, !model.is_double);
  write_sample_rate(writer, model.sample_rate);
  write_ports(writer, model.ports);
  writer.write(call, path);
}

template SafetensorsWriter model_writer(const Plan&, const float*, const std::vector<std::string>&,
                                        bool);
template SafetensorsWriter model_writer(const Plan&, const double*, const std::vector<std::string>&,
                                        bool);
template void save_model(const ModelCore<float>&, const std::string&);
template void save_model(const ModelCore<double>&, const std::string&);

}  // namespace kinglet::detail
