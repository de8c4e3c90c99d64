#include "src/formats/safetensors/stored_model.hpp"

#include <algorithm>
#include <utility>

#include "src/base/fail.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/formats/safetensors/model_file.hpp"
#include "src/graph/make_plan.hpp"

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
  return {std::move(saved.description), std::move(values),  is_double,
          std::move(classes),           file.sample_rate(), read_ports(file, plan, limits)};
}

}  // namespace

template <class T>
BasicStoredModel<T> read_model_file(const FileOrBytes& source, const FileLimits& limits) {
  return with_model_file(source, limits,
                         [&](const ModelFile& file) { return read_stored<T>(file, limits); });
}

template BasicStoredModel<float> read_model_file(const FileOrBytes&, const FileLimits&);
template BasicStoredModel<double> read_model_file(const FileOrBytes&, const FileLimits&);

StoredModel read_model_bytes(const void* bytes, std::size_t size, const std::string& name,
                             const FileLimits& limits) {
  return read_model_file({bytes, size, name}, limits);
}

}  // namespace kinglet::detail
