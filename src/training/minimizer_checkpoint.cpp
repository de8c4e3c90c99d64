// The names and fields in this file are the format: they never change.

#include <kinglet/files.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/formats/safetensors/json_writer.hpp"
#include "src/formats/safetensors/model_file.hpp"
#include "src/training/bad_values.hpp"
#include "src/training/checkpoint.hpp"
#include "src/training/minimizer_state.hpp"
#include "src/training/trainer_record.hpp"

namespace kinglet::detail {
namespace {

constexpr std::uint64_t record_version = 1;

std::string prefix_of(std::size_t trained) { return fmt::format("trained.{}.", trained); }
std::string pair_prefix(std::size_t pair) { return fmt::format("lbfgs.{}.", pair); }

void fields(auto& field, NoiseCounter& counter) {
  field("objective", counter.identity);
  field("seed", counter.seed);
  field("uses", counter.uses);
}

Json settings_of(const Lbfgs& lbfgs) {
  return {{"kind", "Lbfgs"}, {"history", std::int64_t{lbfgs.history}}};
}
Json settings_of(const auto& optimizer) { return optimizer_json(optimizer); }
Json settings_of(const MinimizerSettings& settings) {
  return std::visit([](const auto& optimizer) { return settings_of(optimizer); }, settings);
}

MinimizerSettings read_settings(const JsonValue& json, const MinimizerSettings& own) {
  const std::string kind = json.member("kind").text();
  if (const auto wanted = settings_of(own)["kind"].get<std::string>(); kind != wanted) {
    fail("it was trained with {}, but this Minimizer has {}", printable(kind), wanted);
  }
  if (std::holds_alternative<Lbfgs>(own)) return Lbfgs{json.member("history").count()};
  return std::visit([](auto optimizer) -> MinimizerSettings { return optimizer; },
                    read_optimizer(json));
}

template <class T>
struct SavedModel {
  std::vector<T> stored = {};
  std::uint64_t seed = 0;
  std::vector<NoiseCounter> noise = {};
  OptimizerState<T> optimizer{0};
  std::vector<std::string> classes = {};
  std::optional<double> sample_rate = {};
  Ports ports = {};
};

// What a model's own file has in its metadata.
template <class T>
void write_labels(Json& json, const ModelState<T>& model) {
  if (!model.classes.empty()) json["classes"] = model.classes;
  if (model.sample_rate) json["sample_rate"] = *model.sample_rate;
  if (!model.ports.inputs.empty()) json["inputs"] = port_list_json(model.ports.inputs);
  if (!model.ports.outputs.empty()) json["outputs"] = port_list_json(model.ports.outputs);
}

template <class T>
void read_labels(FieldReader& field, const Plan& plan, SavedModel<T>& saved) {
  if (field.has("classes")) {
    const JsonValue names = field.take("classes");
    if (std::cmp_not_equal(names.length(), plan.output_size)) names.refuse("must name each output");
    saved.classes = names.texts();
  }
  if (field.has("sample_rate")) saved.sample_rate = field.take("sample_rate").positive();
  if (field.has("inputs"))
    saved.ports.inputs = read_port_list(field.take("inputs"), plan.input_size);
  if (field.has("outputs")) {
    saved.ports.outputs = read_port_list(field.take("outputs"), plan.output_size);
  }
}

template <class T>
struct SavedMinimizer {
  MinimizerSettings settings;
  std::vector<SavedModel<T>> trained = {};
  std::vector<typename LbfgsState<T>::Pair> pairs = {};
};

template <class T>
std::vector<T> read_values(const ModelFile& file, const std::string& name, std::size_t count) {
  const TensorEntry& tensor = flat_tensor(file, name, count);
  if (tensor.type != tensor_type<T>) {
    fail("it was trained in {}, but this Minimizer works in {}", printable(tensor.type),
         tensor_type<T>);
  }
  std::vector<T> values(count);
  file.read(tensor, values.data());
  return values;
}

template <class T>
SavedModel<T> read_trained(const ModelFile& file, const JsonValue& json, const ModelState<T>& model,
                           std::size_t index, const FileLimits& limits) {
  FieldReader field(json);
  if (field.has("network") == model.is_variable()) {
    fail("the file has a {} there", model.is_variable() ? "Model" : "Variable");
  }
  if (!model.is_variable()) {
    check_same_network(read_network(field.take("network").text(), limits).description,
                       network_of(model.plan));
  }
  SavedModel<T> saved{read_values<T>(file, prefix_of(index) + "values", model.stored.size())};
  saved.optimizer = OptimizerState<T>(model.plan.parameter_count);
  read_moments(file, prefix_of(index), model.plan.parameter_count, saved.optimizer);
  field("seed", saved.seed);
  read_labels(field, model.plan, saved);
  const JsonValue counters = field.take("noise");
  for (std::size_t i = 0; i < counters.length(); ++i) {
    FieldReader counter(counters.element(i));
    fields(counter, saved.noise.emplace_back());
    counter.finish();
  }
  field.finish();
  return saved;
}

template <class T>
SavedMinimizer<T> read_minimizer(const ModelFile& file, const MinimizerState<T>& self,
                                 const MinimizerSettings& own, const FileLimits& limits) {
  if (!file.metadata.contains(minimizer_key)) {
    fail("it is not the checkpoint of a Minimizer; load it into the Model");
  }
  FieldReader field(JsonValue::parse(file.metadata.at(minimizer_key), "its minimizer", limits));
  if (const std::uint64_t version = field.take("version").count(); version != record_version) {
    fail("it has format version {}, and this Kinglet reads version {}", version, record_version);
  }
  SavedMinimizer<T> saved{read_settings(field.take("optimizer"), own)};
  const std::size_t history = checked_minimizer<T>("its optimizer", saved.settings).history;
  const std::uint64_t steps = field.take("steps").count();
  const std::uint64_t pairs = field.take("pairs").count();
  if (steps > std::uint64_t{1} << 62) fail("it counts more than 2^62 steps");
  if (pairs > history) fail("it has {} pairs for a history of {}", pairs, history);
  const JsonValue trained = field.take("trained");
  field.finish();
  if (trained.length() != self.trained.size()) {
    fail("it holds {} Models and Variables, but this Minimizer trains {}", trained.length(),
         self.trained.size());
  }
  for (std::size_t index = 0; const ModelState<T>* model : self.trained) {
    try {
      saved.trained.push_back(read_trained(file, trained.element(index), *model, index, limits));
    } catch (const Error& error) {
      fail("for {}: {}", name_trained(*model, index), error.what());
    }
    saved.trained[index++].optimizer.steps = steps;
  }
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    saved.pairs.push_back(
        {read_values<T>(file, pair_prefix(pair) + "step", self.parameter_count),
         read_values<T>(file, pair_prefix(pair) + "change", self.parameter_count)});
  }
  if (file.tensors.size() != 3 * self.trained.size() + 2 * pairs) {
    fail("it has tensors that nothing needs");
  }
  return saved;
}

}  // namespace

template <class T>
void save_minimizer(const MinimizerCore<T>& minimizer, const MinimizerSettings& optimizer,
                    const std::string& path) {
  const FlushSubnormals standard_mode;
  const MinimizerState<T>& self = minimizer.state("save");
  const std::size_t pairs =
      std::min(self.lbfgs.pair_count, checked_minimizer<T>("save", optimizer).history);
  SafetensorsWriter writer(false);
  const auto add = [&](const std::string& name, const auto& values) {
    writer.add(name, {static_cast<int>(values.size())}, values.data());
  };
  Json record{{"version", record_version},
              {"optimizer", settings_of(optimizer)},
              {"steps", self.steps()},
              {"pairs", pairs}};
  for (std::size_t index = 0; index < self.trained.size(); ++index) {
    ModelState<T>& model = *self.trained[index];
    Json& json = record["trained"][index] = {{"seed", model.seed}, {"noise", Json::array()}};
    if (!model.is_variable()) json["network"] = network_json(network_of(model.plan));
    write_labels(json, model);
    for (NoiseCounter& counter : model.noise.current()) {
      FieldWriter field;
      fields(field, counter);
      json["noise"].push_back(std::move(field.object));
    }
    add(prefix_of(index) + "values", model.stored);
    add(prefix_of(index) + "first_moment", self.optimizers[index].first_moment);
    add(prefix_of(index) + "second_moment", self.optimizers[index].second_moment);
  }
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    const auto& [step, change] = self.lbfgs.pairs[self.lbfgs.pair_count - pairs + pair];
    add(pair_prefix(pair) + "step", step);
    add(pair_prefix(pair) + "change", change);
  }
  writer.metadata[minimizer_key] = json_text(record);
  writer.write("save", path);
}

template <class T>
MinimizerSettings load_minimizer(const MinimizerCore<T>& minimizer,
                                 const MinimizerSettings& optimizer, const FileOrBytes& source,
                                 const FileLimits& limits) {
  const FlushSubnormals standard_mode;
  MinimizerState<T>& self = minimizer.state("load");
  SavedMinimizer<T> saved = with_model_file(source, limits, [&](const ModelFile& file) {
    return read_minimizer(file, self, optimizer, limits);
  });

  // Nothing from here on can fail.
  for (std::size_t index = 0; SavedModel<T> & part : saved.trained) {
    ModelState<T>& model = *self.trained[index];
    std::ranges::copy(part.stored, model.stored.begin());
    model.seed = part.seed;
    model.classes = std::move(part.classes);
    model.sample_rate = part.sample_rate;
    model.ports = std::move(part.ports);
    model.noise.restore(std::move(part.noise));
    self.optimizers[index++] = std::move(part.optimizer);
  }
  self.lbfgs.pairs = std::move(saved.pairs);
  self.lbfgs.pair_count = self.lbfgs.pairs.size();
  return saved.settings;
}

#define KINGLET_MINIMIZER_CHECKPOINTS_IN(T)                                                    \
  template void save_minimizer(const MinimizerCore<T>&, const MinimizerSettings&,              \
                               const std::string&);                                            \
  template MinimizerSettings load_minimizer(const MinimizerCore<T>&, const MinimizerSettings&, \
                                            const FileOrBytes&, const FileLimits&)
KINGLET_MINIMIZER_CHECKPOINTS_IN(float);
KINGLET_MINIMIZER_CHECKPOINTS_IN(double);

}  // namespace kinglet::detail
