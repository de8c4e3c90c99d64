#pragma once

#include <kinglet/detail/file_name.hpp>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/file_limits.hpp>
#include <kinglet/load_report.hpp>
#include <kinglet/minimizer.hpp>
#include <kinglet/model.hpp>
#include <kinglet/trainer.hpp>
#include <kinglet/updater.hpp>
#include <string>
#include <variant>
#include <vector>

namespace kinglet {

/// The options of `load` for a Model.
struct LoadOptions {
  /// The file's modules in the network's order, where shapes and numbers do not settle it.
  std::vector<std::string> layers = {};
  double epsilon = 1e-5;  ///< of the file's BatchNorms
  /// If false, a file that Kinglet saved from another network loads wherever its tensors fit.
  bool check_architecture = true;
  FileLimits limits = {};
  LoadReport* report = nullptr;  ///< receives how the file was paired with the layers
  bool refuse_guesses = false;   ///< throws where that report would mark a guess
};

namespace detail {

using WritableOptimizer = std::variant<Adam*, AdamW*, Sgd*>;

template <class T>
void save_model(const ModelCore<T>& model, const std::string& path);
template <class T>
void load_model(const ModelCore<T>& model, const FileOrBytes& source, const LoadOptions& options);
template <class T>
void save_trainer(const TrainerCore<T>& trainer, OptimizerSettings optimizer,
                  const std::string& path);
template <class T>
void load_trainer(const TrainerCore<T>& trainer, WritableOptimizer optimizer,
                  const FileOrBytes& source, const FileLimits& limits);
template <class T>
void save_updater(const UpdaterCore<T>& updater, OptimizerSettings optimizer,
                  const std::string& path);
template <class T>
void load_updater(const UpdaterCore<T>& updater, WritableOptimizer optimizer,
                  const FileOrBytes& source, const FileLimits& limits);
template <class T>
void save_minimizer(const MinimizerCore<T>& minimizer, const MinimizerSettings& optimizer,
                    const std::string& path);
// Returns the saved settings, which are of the kind of `optimizer`.
template <class T>
MinimizerSettings load_minimizer(const MinimizerCore<T>& minimizer,
                                 const MinimizerSettings& optimizer, const FileOrBytes& source,
                                 const FileLimits& limits);

}  // namespace detail

/// Writes the model as a safetensors file. Whatever happens, the file is whole: old or new.
template <class Net, class T>
void save(const Model<Net, T>& model, const detail::FileName& path) {
  detail::save_model(detail::Access::core(model), path.string());
}

/// Reads the weights of a safetensors file, Kinglet's or PyTorch's, in place. `source` is a path or
/// a contiguous range of bytes. If it throws, the model is unchanged.
template <class Net, class T>
void load(Model<Net, T>& model, const detail::FileOrBytes& source,
          const LoadOptions& options = {}) {
  detail::load_model(detail::Access::core(model), source, options);
}

/// Writes a checkpoint: the model, and all that steers its further training.
template <class Net, class Loss, class Optimizer, class T>
void save(const Trainer<Net, Loss, Optimizer, T>& trainer, const detail::FileName& path) {
  detail::save_trainer(detail::Access::core(trainer), &trainer.optimizer(), path.string());
}

/// Restores a checkpoint, with its model and its optimizer's settings. If it throws, nothing has
/// changed.
template <class Net, class Loss, class Optimizer, class T>
void load(Trainer<Net, Loss, Optimizer, T>& trainer, const detail::FileOrBytes& source,
          const FileLimits& limits = {}) {
  detail::load_trainer(detail::Access::core(trainer), &trainer.optimizer(), source, limits);
}

/// The same two for an Updater.
template <class Net, class Optimizer, class T>
void save(const Updater<Net, Optimizer, T>& updater, const detail::FileName& path) {
  detail::save_updater(detail::Access::core(updater), &updater.optimizer(), path.string());
}

template <class Net, class Optimizer, class T>
void load(Updater<Net, Optimizer, T>& updater, const detail::FileOrBytes& source,
          const FileLimits& limits = {}) {
  detail::load_updater(detail::Access::core(updater), &updater.optimizer(), source, limits);
}

/// The same two for a Minimizer: all that it trains, and the noise of the objectives that call
/// those.
template <class Optimizer, class T>
void save(const Minimizer<Optimizer, T>& minimizer, const detail::FileName& path) {
  detail::save_minimizer(detail::Access::core(minimizer), minimizer.optimizer(), path.string());
}

template <class Optimizer, class T>
void load(Minimizer<Optimizer, T>& minimizer, const detail::FileOrBytes& source,
          const FileLimits& limits = {}) {
  minimizer.optimizer() = std::get<Optimizer>(detail::load_minimizer(
      detail::Access::core(minimizer), minimizer.optimizer(), source, limits));
}

}  // namespace kinglet
