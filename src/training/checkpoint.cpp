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
#include "src/training/updater_state.hpp"

namespace kinglet::detail {
namespace {

// Each is laid out as the parameters are. The last two are there only with a best epoch, and in a
// network with a BatchNorm they hold the fixed values too.
constexpr const char* first_moment = "trainer.first_moment";
constexpr const char* second_moment = "trainer.second_moment";
constexpr const char* best_parameters = "trainer.best_parameters";
constexpr const char* latest_parameters = "trainer.latest_parameters";

// What a checkpoint is loaded into.
struct Recipient {
  const char* name;  // "Trainer" or "Updater"
  AnyOptimizer optimizer;
};

template <class T>
struct Checkpoint {
  TrainerRecord record;
  std::vector<T> stored;
  OptimizerState<T> optimizer;
  BestEpoch<T> best = {};
  std::vector<std::string> classes = {};
  std::optional<double> sample_rate = {};
  Ports ports = {};
};

AnyOptimizer copy_of(const auto& pointer) {
  return std::visit([](const auto* settings) { return AnyOptimizer(*settings); }, pointer);
}

void read_flat(const ModelFile& file, const std::string& name, std::size_t count, auto& out) {
  out.resize(count);
  file.read(flat_tensor(file, name, count), out.data());
}

TrainerRecord record_in(const ModelFile& file, const FileLimits& limits) {
  file.refuse_minimizer();
  if (!file.is_checkpoint()) fail("it is a model, not a checkpoint; load it into the Model");
  return read_record(file.metadata.at(trainer_key), limits);
}

// All that can be told before a value is read.
template <class T>
void check_fit(const ModelFile& file, const TrainerRecord& record, const Plan& plan,
               const Recipient& recipient) {
  const std::size_t count = plan.parameter_count;
  if (record.optimizer.index() != recipient.optimizer.index()) {
    fail("it was trained with {}, but this {} has {}; load it into the Model instead",
         name_of(record.optimizer), recipient.name, name_of(recipient.optimizer));
  }
  std::visit([](const auto& settings) { checked_optimizer<T>("its optimizer", &settings); },
             record.optimizer);
  if (record.ranges.back().end != count) {
    fail("its ranges cover {} parameters, but the network has {}", record.ranges.back().end, count);
  }
  std::vector names{first_moment, second_moment};
  if (record.best_epoch != 0) names.insert(names.end(), {best_parameters, latest_parameters});
  for (const char* name : names) {
    const bool is_moment = name == first_moment || name == second_moment;
    const std::string& type =
        flat_tensor(file, name, is_moment ? count : plan.trained_count()).type;
    if (type == tensor_type<T>) continue;
    fail("it was trained in {}, but this {} works in {}; load it into the Model instead",
         printable(type), recipient.name, tensor_type<T>);
  }
  if (file.tensors.size() != file.model_tensors().size() + names.size()) {
    fail("it has trainer tensors that nothing needs");
  }
}

template <class T>
Checkpoint<T> read_checkpoint(const ModelFile& file, const Plan& plan, const Recipient& recipient,
                              const FileLimits& limits) {
  const std::size_t count = plan.parameter_count;
  Checkpoint<T> result{record_in(file, limits), {}, OptimizerState<T>(0)};
  const TrainerRecord& record = result.record;
  const std::vector<StoredLayer> layers = file.layers_for(plan, {});
  check_fit<T>(file, record, plan, recipient);
  result.classes = file.classes_for(plan);
  result.sample_rate = file.sample_rate();
  result.ports = read_ports(file, plan, limits);
  result.stored.resize(plan.stored_count());
  read_layers(file, layers, std::nullopt, result.stored.data());

  OptimizerState<T>& optimizer = result.optimizer;
  optimizer.steps = record.steps;
  optimizer.ranges = record.ranges;
  read_moments(file, std::string(trainer_prefix), count, optimizer);

  result.best.epochs_since = record.epochs_since_best;
  if (record.best_epoch != 0) {
    result.best.number = record.best_epoch;
    result.best.loss = record.best_loss;
    result.best.is_paused = true;
    read_flat(file, best_parameters, plan.trained_count(), result.best.parameters);
    read_flat(file, latest_parameters, plan.trained_count(), result.best.latest);
  }
  return result;
}

Shape flat_shape(const Plan& plan) { return {static_cast<int>(plan.parameter_count)}; }

// All that a Trainer and an Updater both have. `record` comes with the rest.
template <class T>
SafetensorsWriter checkpoint_writer(std::string_view call, const ModelState<T>& model,
                                    const OptimizerState<T>& optimizer, OptimizerSettings settings,
                                    TrainerRecord record) {
  checked_optimizer<T>(call, settings);  // or a file that cannot be loaded replaces one that can
  SafetensorsWriter writer = model_writer(model.plan, model.stored.data(), model.classes);
  write_sample_rate(writer, model.sample_rate);
  write_ports(writer, model.ports);
  record.optimizer = copy_of(settings);
  record.seed = model.seed;
  record.steps = optimizer.steps;
  record.ranges = optimizer.ranges;
  writer.metadata[trainer_key] = record_json(record);
  writer.make_room<T>((record.best_epoch != 0 ? 4 : 2) * model.plan.trained_count());
  writer.add(first_moment, flat_shape(model.plan), optimizer.first_moment.data());
  writer.add(second_moment, flat_shape(model.plan), optimizer.second_moment.data());
  return writer;
}

// Restores all that a Trainer and an Updater both have, and returns the rest.
template <class T>
Checkpoint<T> restore(const char* recipient, ModelState<T>& model, OptimizerState<T>& optimizer,
                      WritableOptimizer settings, const FileOrBytes& source,
                      const FileLimits& limits) {
  const FlushSubnormals standard_mode;
  Checkpoint<T> saved = with_model_file(source, limits, [&](const ModelFile& file) {
    return read_checkpoint<T>(file, model.plan, {recipient, copy_of(settings)}, limits);
  });

  // Nothing from here on can fail.
  std::ranges::copy(saved.stored, model.stored.begin());
  model.seed = saved.record.seed;
  model.classes = std::move(saved.classes);
  model.sample_rate = saved.sample_rate;
  model.ports = std::move(saved.ports);
  optimizer = std::move(saved.optimizer);
  std::visit([&]<class Kind>(Kind* kind) { *kind = std::get<Kind>(saved.record.optimizer); },
             settings);
  return saved;
}

}  // namespace

const TensorEntry& flat_tensor(const ModelFile& file, const std::string& name, std::size_t count) {
  const auto tensor = std::ranges::find(file.tensors, name, &TensorEntry::name);
  if (tensor == file.tensors.end()) fail("it lacks tensor \"{}\"", name);
  if (tensor->shape != Dimensions{count}) {
    fail("tensor \"{}\" is {}, but the network has {} parameters", name,
         dimensions_text(tensor->shape), count);
  }
  return *tensor;
}

template <class T>
void read_moments(const ModelFile& file, const std::string& prefix, std::size_t count,
                  OptimizerState<T>& optimizer) {
  read_flat(file, prefix + "first_moment", count, optimizer.first_moment);
  read_flat(file, prefix + "second_moment", count, optimizer.second_moment);
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isnan(optimizer.first_moment[i]) && optimizer.second_moment[i] >= 0) continue;
    fail("its optimizer has the moments {} and {} for parameter {}", optimizer.first_moment[i],
         optimizer.second_moment[i], i);
  }
}

template <class T>
void write_checkpoint(std::string_view call, const TrainerState<T>& trainer,
                      OptimizerSettings optimizer, const std::string& path) {
  const FlushSubnormals standard_mode;
  const ModelState<T>& model = *trainer.model;
  const BestEpoch<T>& best = trainer.best;
  SafetensorsWriter writer = checkpoint_writer(call, model, trainer.optimizer, optimizer,
                                               {.gradient_calls = trainer.gradient_calls,
                                                .epochs = trainer.epochs,
                                                .unfinished = trainer.unfinished,
                                                .best_epoch = best.number,
                                                .best_loss = best.loss,
                                                .epochs_since_best = best.epochs_since});
  if (best.number != 0) {
    const Shape flat{static_cast<int>(model.plan.trained_count())};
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
  TrainerState<T>& state = trainer.state("load");
  if (state.is_fitting) fail("load: the Trainer is in the middle of a fit");
  Checkpoint<T> rest = restore("Trainer", *state.model, state.optimizer, optimizer, source, limits);
  state.gradient_calls = rest.record.gradient_calls;
  state.epochs = rest.record.epochs;
  state.unfinished = rest.record.unfinished;
  state.best = std::move(rest.best);
}

template <class T>
void save_updater(const UpdaterCore<T>& updater, OptimizerSettings optimizer,
                  const std::string& path) {
  const FlushSubnormals standard_mode;
  const UpdaterState<T>& state = updater.state("save");
  checkpoint_writer("save", *state.model, state.optimizer, optimizer, {}).write("save", path);
}

template <class T>
void load_updater(const UpdaterCore<T>& updater, WritableOptimizer optimizer,
                  const FileOrBytes& source, const FileLimits& limits) {
  UpdaterState<T>& state = updater.state("load");
  restore("Updater", *state.model, state.optimizer, optimizer, source, limits);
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
  template void read_moments(const ModelFile&, const std::string&, std::size_t,               \
                             OptimizerState<T>&);                                             \
  template void save_trainer(const TrainerCore<T>&, OptimizerSettings, const std::string&);   \
  template void save_updater(const UpdaterCore<T>&, OptimizerSettings, const std::string&);   \
  template void load_updater(const UpdaterCore<T>&, WritableOptimizer, const FileOrBytes&,    \
                             const FileLimits&);                                              \
  template void load_trainer(const TrainerCore<T>&, WritableOptimizer, const FileOrBytes&,    \
                             const FileLimits&)
KINGLET_CHECKPOINTS_IN(float);
KINGLET_CHECKPOINTS_IN(double);

}  // namespace kinglet::detail
