#include "src/training/checkpoint.hpp"

#include <algorithm>
#include <cmath>
#include <kinglet/files.hpp>
#include <type_traits>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/formats/safetensors/model_file.hpp"
#include "src/training/trainer_record.hpp"
#include "src/training/trainer_state.hpp"

namespace kinglet::detail {
namespace {

// Each is laid out as the parameters are. The last two are there only with a best epoch.
constexpr const char* first_moment = "trainer.first_moment";
constexpr const char* second_moment = "trainer.second_moment";
constexpr const char* best_parameters = "trainer.best_parameters";
constexpr const char* latest_parameters = "trainer.latest_parameters";

template <class T>
struct Checkpoint {
  TrainerRecord record;
  std::vector<T> stored;
  OptimizerState<T> optimizer;
  BestEpoch<T> best = {};
};

AnyOptimizer copy_of(const auto& pointer) {
  return std::visit([](const auto* settings) { return AnyOptimizer(*settings); }, pointer);
}

template <class T>
const TensorEntry& flat_tensor(const ModelFile& file, const char* name, std::size_t count) {
  const auto tensor = std::ranges::find(file.tensors, name, &TensorEntry::name);
  if (tensor == file.tensors.end()) fail("it lacks tensor \"{}\"", name);
  if (tensor->type != tensor_type<T>) {
    fail("it was trained in {}, but this Trainer works in {}; load it into the Model instead",
         printable(tensor->type), tensor_type<T>);
  }
  if (tensor->shape != Dimensions{count}) {
    fail("tensor \"{}\" is {}, but the network has {} parameters", name,
         dimensions_text(tensor->shape), count);
  }
  return *tensor;
}

template <class T>
void read_flat(const ModelFile& file, const char* name, std::size_t count, auto& out) {
  out.resize(count);
  file.read(flat_tensor<T>(file, name, count), out.data());
}

TrainerRecord record_in(const ModelFile& file, const FileLimits& limits) {
  if (!file.is_checkpoint()) fail("it is a model, not a checkpoint; load it into the Model");
  return read_record(file.metadata.at(trainer_key), limits);
}

// All that can be told before a value is read.
template <class T>
void check_fit(const ModelFile& file, const TrainerRecord& record, std::size_t count,
               const AnyOptimizer& wanted) {
  if (record.optimizer.index() != wanted.index()) {
    fail("it was trained with {}, but this Trainer has {}; load it into the Model instead",
         name_of(record.optimizer), name_of(wanted));
  }
  std::visit([](const auto& settings) { checked_optimizer<T>("its optimizer", &settings); },
             record.optimizer);
  if (record.ranges.back().end != count) {
    fail("its ranges cover {} parameters, but the network has {}", record.ranges.back().end, count);
  }
  std::vector names{first_moment, second_moment};
  if (record.best_epoch != 0) names.insert(names.end(), {best_parameters, latest_parameters});
  for (const char* name : names) flat_tensor<T>(file, name, count);
  if (file.tensors.size() != file.model_tensors().size() + names.size()) {
    fail("it has trainer tensors that nothing needs");
  }
}

template <class T>
Checkpoint<T> read_checkpoint(const ModelFile& file, const Plan& plan, const AnyOptimizer& wanted,
                              const FileLimits& limits) {
  const std::size_t count = plan.parameter_count;
  Checkpoint<T> result{record_in(file, limits), {}, OptimizerState<T>(0)};
  const TrainerRecord& record = result.record;
  const std::vector<StoredLayer> layers = file.layers_for(plan, {});
  check_fit<T>(file, record, count, wanted);
  result.stored.resize(plan.stored_count());
  read_layers(file, layers, std::nullopt, result.stored.data());

  OptimizerState<T>& optimizer = result.optimizer;
  optimizer.steps = record.steps;
  optimizer.ranges = record.ranges;
  read_flat<T>(file, first_moment, count, optimizer.first_moment);
  read_flat<T>(file, second_moment, count, optimizer.second_moment);
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isnan(optimizer.first_moment[i]) && optimizer.second_moment[i] >= 0) continue;
    fail("its optimizer has the moments {} and {} for parameter {}", optimizer.first_moment[i],
         optimizer.second_moment[i], i);
  }

  result.best.epochs_since = record.epochs_since_best;
  if (record.best_epoch != 0) {
    result.best.number = record.best_epoch;
    result.best.loss = record.best_loss;
    result.best.is_paused = true;
    read_flat<T>(file, best_parameters, count, result.best.parameters);
    read_flat<T>(file, latest_parameters, count, result.best.latest);
  }
  return result;
}

}  // namespace

template <class T>
void write_checkpoint(std::string_view call, const TrainerState<T>& trainer,
                      OptimizerSettings optimizer, const std::string& path) {
  const FlushSubnormals standard_mode;
  checked_optimizer<T>(call, optimizer);  // or a file that cannot be loaded replaces one that can
  const ModelState<T>& model = *trainer.model;
  const BestEpoch<T>& best = trainer.best;
  SafetensorsWriter writer = model_writer(model.plan, model.stored.data(), {});
  writer.metadata[trainer_key] = record_json({.optimizer = copy_of(optimizer),
                                              .seed = model.seed,
                                              .steps = trainer.optimizer.steps,
                                              .gradient_calls = trainer.gradient_calls,
                                              .epochs = trainer.epochs,
                                              .ranges = trainer.optimizer.ranges,
                                              .unfinished = trainer.unfinished,
                                              .best_epoch = best.number,
                                              .best_loss = best.loss,
                                              .epochs_since_best = best.epochs_since});
  const Shape flat{static_cast<int>(model.plan.parameter_count)};
  writer.make_room<T>((best.number != 0 ? 4 : 2) * model.plan.parameter_count);
  writer.add(first_moment, flat, trainer.optimizer.first_moment.data());
  writer.add(second_moment, flat, trainer.optimizer.second_moment.data());
  if (best.number != 0) {
    writer.add(best_parameters, flat, best.parameters.data());
    writer.add(latest_parameters, flat, best.is_paused ? best.latest.data() : model.stored.data());
  }
  writer.write(call, path);
}

template <class T>
void save_trainer(const TrainerCore<T>& trainer, OptimizerSettings optimizer,
                  const std::string& path) {
  write_checkpoint("save", trainer.state("save"), optimizer, path);
}

template <class T>
void load_trainer(const TrainerCore<T>& trainer, WritableOptimizer optimizer,
                  const FileOrBytes& source, const FileLimits& limits) {
  const FlushSubnormals standard_mode;
  TrainerState<T>& state = trainer.state("load");
  if (state.is_fitting) fail("load: the Trainer is in the middle of a fit");
  Checkpoint<T> saved = with_model_file(source, limits, [&](const ModelFile& file) {
    return read_checkpoint<T>(file, state.model->plan, copy_of(optimizer), limits);
  });

  // Nothing from here on can fail.
  std::ranges::copy(saved.stored, state.model->stored.begin());
  state.model->seed = saved.record.seed;
  state.optimizer = std::move(saved.optimizer);
  state.gradient_calls = saved.record.gradient_calls;
  state.epochs = saved.record.epochs;
  state.unfinished = saved.record.unfinished;
  state.best = std::move(saved.best);
  std::visit(
      [&]<class Kind>(Kind* settings) { *settings = std::get<Kind>(saved.record.optimizer); },
      optimizer);
}

std::string describe_trainer(const ModelFile& file, const FileLimits& limits) {
  const TrainerRecord record = record_in(file, limits);
  std::string text = fmt::format("Epochs: {}\nSteps: {}\nSeed: {}\nOptimizer: {}\n", record.epochs,
                                 record.steps, record.seed, settings_json(record.optimizer));
  if (record.unfinished.samples > 0) {
    text += fmt::format("Batches done of the next epoch: {}\n", record.unfinished.batches);
  }
  if (record.best_epoch != 0) {
    text += fmt::format("Best epoch: {}, with a validation loss of {:.6g}\n", record.best_epoch,
                        record.best_loss);
  }
  for (const ParameterRange& range : record.ranges) {
    if (range.frozen) text += fmt::format("Frozen parameters: [{}, {})\n", range.begin, range.end);
  }
  return text;
}

#define KINGLET_CHECKPOINTS_IN(T)                                                             \
  template void write_checkpoint(std::string_view, const TrainerState<T>&, OptimizerSettings, \
                                 const std::string&);                                         \
  template void save_trainer(const TrainerCore<T>&, OptimizerSettings, const std::string&);   \
  template void load_trainer(const TrainerCore<T>&, WritableOptimizer, const FileOrBytes&,    \
                             const FileLimits&)
KINGLET_CHECKPOINTS_IN(float);
KINGLET_CHECKPOINTS_IN(double);

}  // namespace kinglet::detail
