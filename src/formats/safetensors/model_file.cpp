#include "src/formats/safetensors/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/load_report.hpp"
#include "src/model/model_state.hpp"

namespace kinglet::detail {
namespace {

FileLimits checked(const FileLimits& limits) {
  const std::pair<const char*, std::int64_t> all[] = {{"header_bytes", limits.header_bytes},
                                                      {"nesting", limits.nesting},
                                                      {"rank", limits.rank},
                                                      {"workspace_bytes", limits.workspace_bytes},
                                                      {"layers", limits.layers},
                                                      {"operations", limits.operations}};
  for (const auto& [name, limit] : all) {
    if (limit < 0) fail("FileLimits::{} is {}, but must not be negative", name, limit);
  }
  return limits;
}

void check_version(const std::string& version) {
  for (int known = 1; known <= format_version; ++known) {
    if (version == std::to_string(known)) return;
  }
  if (version.empty() || version[0] == '0' ||
      version.find_first_not_of(decimal_digits) != std::string::npos) {
    fail("its format version, {}, is not a positive whole number", in_quotes(version));
  }
  fail("it has format version {}, and this Kinglet reads up to version {}; use a newer Kinglet",
       printable(version), format_version);
}

std::vector<double> batch_norm_epsilons(const std::vector<LayerDescription>& layers) {
  std::vector<double> all;
  for (const LayerDescription& layer : layers) {
    if (const auto* norm = std::get_if<BatchNormSpec>(&layer.spec)) all.push_back(norm->epsilon);
    std::ranges::copy(batch_norm_epsilons(layer.body), std::back_inserter(all));
  }
  return all;
}

// In one of Kinglet's files, a BatchNorm that folds or fills a Normalize has the default epsilon.
void check_dropped_norms(const NetworkDescription& saved, const NetworkDescription& wanted) {
  const std::vector<double> epsilons = batch_norm_epsilons(saved.layers);
  if (epsilons.size() <= batch_norm_epsilons(wanted.layers).size()) return;
  for (const double epsilon : epsilons) {
    if (epsilon == default_batch_norm_epsilon) continue;
    fail(
        "it has a BatchNorm with an epsilon of {}, which cannot fold; give this network each of "
        "the file's BatchNorms",
        epsilon);
  }
}

}  // namespace

ModelFile::ModelFile(const FileOrBytes& source, const FileLimits& limits)
    : SafetensorsFile(source, checked(limits)), limits_(limits) {
  if (is_kinglets()) check_version(metadata.at(version_key));
  if (is_kinglets() != metadata.contains(network_key)) {
    fail("its metadata lacks \"{}\"", is_kinglets() ? network_key : version_key);
  }
}

void ModelFile::refuse_minimizer() const {
  if (!metadata.contains(minimizer_key)) return;
  fail("it is the checkpoint of a Minimizer; load it into that, and save the Model on its own");
}

Tensors ModelFile::model_tensors() const {
  Tensors result;
  for (const TensorEntry& tensor : tensors) {
    if (!is_checkpoint() || !tensor.name.starts_with(trainer_prefix)) result.push_back(&tensor);
  }
  return result;
}

SavedNetwork ModelFile::network() const {
  refuse_minimizer();
  if (!is_kinglets()) {
    fail(
        "it holds weights but no network, as Kinglet did not write it; load it into a Model and "
        "save that, or export the model to ONNX and convert it");
  }
  return read_network(metadata.at(network_key), limits_);
}

std::vector<std::string> ModelFile::classes() const {
  if (!is_kinglets() || !metadata.contains(classes_key)) return {};
  return JsonValue::parse(metadata.at(classes_key), "its classes", limits_).texts();
}

std::vector<std::string> ModelFile::classes_for(const Plan& plan) const {
  std::vector<std::string> names = classes();
  if (std::ssize(names) != plan.output_size) names.clear();
  return names;
}

std::optional<double> ModelFile::sample_rate() const {
  if (!is_kinglets() || !metadata.contains(sample_rate_key)) return std::nullopt;
  return JsonValue::parse(metadata.at(sample_rate_key), "its sample rate", limits_).positive();
}

std::vector<StoredLayer> ModelFile::pair_foreign(const Plan& plan,
                                                 const std::vector<std::string>& listed) const {
  if (!effective_) effective_.emplace(*this);
  try {
    return pair_tensors(plan, effective_->with_aliases, listed);
  } catch (const Error&) {
    // An alias may be a second name for a module that runs once, and a Custom layer may take the
    // parts of a weight as they are.
    for (const Tensors& plainer : {effective_->without_aliases, model_tensors()}) {
      if (plainer == effective_->with_aliases) continue;
      try {
        return pair_tensors(plan, plainer, listed);
      } catch (const Error&) {
        continue;  // the first refusal is the one that tells the cause
      }
    }
    throw;
  }
}

std::vector<StoredLayer> ModelFile::layers_for(const Plan& plan, const LoadOptions& options) const {
  refuse_minimizer();
  std::vector<StoredLayer> layers = is_kinglets()
                                        ? pair_tensors(plan, model_tensors(), options.layers)
                                        : pair_foreign(plan, options.layers);
  if (is_kinglets() && options.check_architecture) {
    check_same_network(network().description, network_of(plan));
  } else if (is_kinglets() && metadata.at(version_key) != "1") {
    check_dropped_norms(network().description, network_of(plan));
  }
  if (options.report != nullptr) *options.report = report_of(layers);
  if (options.refuse_guesses) refuse_guesses(layers);
  return layers;
}

template <class T>
void load_model(const ModelCore<T>& model, const FileOrBytes& source, const LoadOptions& options) {
  const FlushSubnormals standard_mode;  // the caller's rounding must not change the weights
  ModelState<T>& state = *model.state("load");
  if (!std::isfinite(options.epsilon) || options.epsilon < 0) {
    fail("load: epsilon is {}, but must be finite and not negative", options.epsilon);
  }
  if (options.report != nullptr) *options.report = {};
  with_model_file(source, options.limits, [&](const ModelFile& file) {
    const std::vector<StoredLayer> layers = file.layers_for(state.plan, options);
    std::vector<std::string> classes = file.classes_for(state.plan);
    const std::optional<double> sample_rate = file.sample_rate();
    Ports ports = read_ports(file, state.plan, options.limits);
    std::optional<double> epsilon;
    if (!file.is_kinglets()) epsilon = options.epsilon;
    std::vector<T> stored(state.plan.stored_count());
    read_layers(file, layers, epsilon, stored.data());

    // Nothing from here on can fail. PyTorch's weights say nothing of classes.
    std::ranges::copy(stored, state.stored.begin());
    if (file.is_kinglets()) state.classes = std::move(classes);
    if (file.is_kinglets()) state.sample_rate = sample_rate;
    if (file.is_kinglets()) state.ports = std::move(ports);
  });
}

template void load_model(const ModelCore<float>&, const FileOrBytes&, const LoadOptions&);
template void load_model(const ModelCore<double>&, const FileOrBytes&, const LoadOptions&);

}  // namespace kinglet::detail
