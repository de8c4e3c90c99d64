#include "src/training/describe_file.hpp"

#include <algorithm>

#include "src/formats/safetensors/architecture.hpp"
#include "src/formats/safetensors/model_file.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/summary.hpp"
#include "src/training/checkpoint.hpp"

namespace kinglet::detail {
namespace {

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
  if (file.metadata.contains(minimizer_key)) text = "The checkpoint of a Kinglet Minimizer\n";
  if (file.is_kinglets()) {
    const SavedNetwork saved = file.network();
    text =
        fmt::format("A Kinglet {}, format version {}\n\n",
                    file.is_checkpoint() ? "checkpoint" : "model", file.metadata.at(version_key));
    if (saved.custom_names.empty()) {
      const Plan plan = make_plan(saved.description);
      pair_by_name_alone(plan, file.model_tensors());
      text += summary_with_options(saved.description);
      text += describe_ports(read_ports(file, plan, limits));
    } else {
      text += outline_of(saved.description);
    }
  }
  if (const std::vector<std::string> classes = file.classes(); !classes.empty()) {
    text += "\nClasses:";
    for (const std::string& name : classes) text += ' ' + in_quotes(name);
    text += '\n';
  }
  if (const auto rate = file.sample_rate()) text += fmt::format("\nSample rate: {} Hz\n", *rate);
  if (file.is_checkpoint()) text += '\n' + describe_trainer(file, limits);
  text += describe_tensors(file);

  std::string notes;
  for (const auto& [key, value] : file.metadata) {
    if (file.is_kinglets() && (key.starts_with("kinglet.") || key == "format")) continue;
    notes += fmt::format("  {}: {}\n", printable(key), printable(value));
  }
  return notes.empty() ? text : text + "\nMetadata:\n" + notes;
}

}  // namespace

std::string describe_model_file(const std::string& path, const FileLimits& limits) {
  return with_model_file(path, limits,
                         [&](const ModelFile& file) { return describe_file(file, limits); });
}

}  // namespace kinglet::detail
