#pragma once

// What Kinglet adds to a safetensors file: a version and a network in the metadata, and for a
// checkpoint a Trainer's record there and its tensors beside the model's.

#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/files.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/byte_source.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/effective_weights.hpp"
#include "src/formats/safetensors/network_json.hpp"
#include "src/formats/safetensors/pairing.hpp"
#include "src/formats/safetensors/ports.hpp"
#include "src/formats/safetensors/safetensors.hpp"
#include "src/graph/plan.hpp"

namespace kinglet::detail {

// Raised whenever an older Kinglet would misread a new file. Every earlier version stays readable,
// and a file gets the lowest that can hold its network.
inline constexpr int format_version = 2;

inline constexpr const char* version_key = "kinglet.version";
inline constexpr const char* network_key = "kinglet.network";
inline constexpr const char* classes_key = "kinglet.classes";
inline constexpr const char* sample_rate_key = "kinglet.sample_rate";
inline constexpr const char* trainer_key = "kinglet.trainer";
inline constexpr const char* minimizer_key = "kinglet.minimizer";
inline constexpr std::string_view trainer_prefix = "trainer.";

// A safetensors file from anywhere. If it is Kinglet's, its version is one that can be read.
class ModelFile : public SafetensorsFile {
 public:
  ModelFile(const FileOrBytes& source, const FileLimits& limits);

  [[nodiscard]] bool is_kinglets() const { return metadata.contains(version_key); }
  [[nodiscard]] bool is_checkpoint() const {
    return is_kinglets() && metadata.contains(trainer_key);
  }

  // A Minimizer's checkpoint holds any number of models, and is no file of one.
  void refuse_minimizer() const;

  [[nodiscard]] Tensors model_tensors() const;  // without a Trainer's
  [[nodiscard]] SavedNetwork network() const;
  [[nodiscard]] std::vector<std::string> classes() const;
  // None unless they are one for each of the plan's outputs.
  [[nodiscard]] std::vector<std::string> classes_for(const Plan& plan) const;
  [[nodiscard]] std::optional<double> sample_rate() const;

  // The tensors that `load` takes for the plan's layers.
  [[nodiscard]] std::vector<StoredLayer> layers_for(const Plan& plan,
                                                    const LoadOptions& options) const;

 private:
  [[nodiscard]] std::vector<StoredLayer> pair_foreign(const Plan& plan,
                                                      const std::vector<std::string>& listed) const;

  FileLimits limits_;
  mutable std::optional<EffectiveWeights> effective_;  // which paired layers may point into
};

// A writer that holds the model, and to which more may be added.
template <class T>
SafetensorsWriter model_writer(const Plan& plan, const T* stored,
                               const std::vector<std::string>& classes, bool narrows = false);

void write_sample_rate(SafetensorsWriter& writer, std::optional<double> rate);

// Returns `use(file)`, and names the file in any Error.
template <class Use>
auto with_model_file(const FileOrBytes& source, const FileLimits& limits, const Use& use) {
  try {
    return use(ModelFile(source, limits));
  } catch (const Error& error) {
    fail_to_read(printable(source.name, 4096), error.what());
  }
}

}  // namespace kinglet::detail
