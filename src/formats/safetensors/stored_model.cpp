#include "src/formats/safetensors/stored_model.hpp"

#include <algorithm>
#include <kinglet/summary.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/formats/safetensors/model_file.hpp"
#include "src/graph/make_plan.hpp"
#include "src/training/checkpoint.hpp"

namespace kinglet::detail {
namespace {

template <class T>
BasicStoredModel<T> read_stored(const ModelFile& file, const FileLimits& limits) {
  SavedNetwork saved = file.network();
  if (!saved.custom_names.empty()) {
    fail(
        "its layer {} is a user's own, whose code no file holds; load it into a Model of the "
        "network's type",
        in_quotes(*saved.custom_names[0]));
  }
  const Plan plan = make_plan(saved.description);
  const Tensors tensors = file.model_tensors();
  const bool is_double = std::ranges::any_of(
      tensors, [](const TensorEntry* tensor) { return tensor->type == tensor_type<double>; });
  check_workspace(plan, is_double ? sizeof(double) : sizeof(float), limits);
  const std::vector<StoredLayer> layers = pair_by_name_alone(plan, tensors);
  std::vector<std::string> classes = file.classes();
  // Only now is it known that the file really has this many values.
  std::vector<T> values(plan.stored_count());
  read_layers(file, layers, std::nullopt, values.data());
  return {std::move(saved.description), std::move(values), is_double, std::move(classes)};
}

std::string describe_tensors(const ModelFile& file) {
  std::size_t width = 0;
  for (const TensorEntry& tensor : file.tensors) {
    width = std::max(width, printable(tensor.name).size());
  }
  std::string rows;
  std::uint64_t bytes = 0;
  for (const TensorEntry& tensor : file.tensors) {
    rows += fmt::format("  {:{}}  {:4}  {}\n", printable(tensor.name), width,
                        printable(tensor.type), dimensions_text(tensor.shape));
    bytes += tensor.end - tensor.begin;
  }
  return fmt::format("\nTensors: {}, in {} bytes\n{}", file.tensors.size(), bytes, rows);
}

std::string describe_file(const ModelFile& file, const FileLimits& limits) {
  std::string text = "A safetensors file with weights and no network\n";
  if (file.is_kinglets()) {
    const SavedNetwork saved = file.network();
    text =
        fmt::format("A Kinglet {}, format version {}\n\n",
                    file.is_checkpoint() ? "checkpoint" : "model", file.metadata.at(version_key));
    if (saved.custom_names.empty()) {
      pair_by_name_alone(make_plan(saved.description), file.model_tensors());
      text += summary_of(saved.description);
    } else {
      text += outline_of(saved.description);
    }
  }
  if (const std::vector<std::string> classes = file.classes(); !classes.empty()) {
    text += "\nClasses:";
    for (const std::string& name : classes) text += ' ' + in_quotes(name);
    text += '\n';
  }
  if (file.is_checkpoint()) text += '\n' + describe_trainer(file, limits);
  text += describe_tensors(file);

  std::string notes;
  for (const auto& [key, value] : file.metadata) {
    if (file.is_kinglets() && (key.starts_with("kinglet.") || key == "format")) continue;
    notes += fmt::format("  {}: {}\n", printable(key), printable(value));
  }
  return notes.empty() ? text : text + "\nMetadata:\n" + notes;
}

template <class T>
BasicStoredModel<T> read_from(const FileOrBytes& source, const FileLimits& limits) {
  return with_model_file(source, limits,
                         [&](const ModelFile& file) { return read_stored<T>(file, limits); });
}

}  // namespace

template <class T>
BasicStoredModel<T> read_model_file(const std::string& path, const FileLimits& limits) {
  return read_from<T>(path, limits);
}

template BasicStoredModel<float> read_model_file(const std::string&, const FileLimits&);
template BasicStoredModel<double> read_model_file(const std::string&, const FileLimits&);

StoredModel read_model_bytes(const void* bytes, std::size_t size, const std::string& name,
                             const FileLimits& limits) {
  return read_from<double>({bytes, size, name}, limits);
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
  writer.write(call, path);
}

std::string describe_model_file(const std::string& path, const FileLimits& limits) {
  return with_model_file(path, limits,
                         [&](const ModelFile& file) { return describe_file(file, limits); });
}

}  // namespace kinglet::detail
