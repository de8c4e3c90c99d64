// Generated networks come back whole from model files and checkpoints.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <kinglet/error.hpp>
#include <kinglet/files.hpp>

#include "src/formats/safetensors/network_json.hpp"
#include "src/formats/safetensors/stored_model.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/model_state.hpp"
#include "src/profile/synthetic.hpp"
#include "tests/properties/generated_network.hpp"
#include "tests/properties/property.hpp"
#include "tests/support/reference.hpp"

namespace kinglet::test {
namespace {

using detail::ModelCore;

struct ScratchFile {
  ~ScratchFile() { std::remove(path.c_str()); }
  std::string path = ::testing::TempDir() + "kinglet-property-" + std::to_string(getpid());
};

template <class T>
auto& stored(const ModelCore<T>& model) {
  return model.state("test")->stored;
}

bool same_bits(const auto& first, const auto& second) {
  return std::ranges::equal(std::as_bytes(std::span(first)), std::as_bytes(std::span(second)));
}

template <class T>
ModelCore<T> draw_model(const detail::NetworkDescription& network) {
  const ModelCore<T> model(network, Seed{draw(0, 1000)});
  const detail::Plan& plan = model.state("test")->plan;
  RC_LOG() << text_of(plan);
  stored(model) = detail::SyntheticProblem<T>(plan, detail::CrossEntropyPlan{}, 1).parameters;
  return model;
}

template <class T>
void check_model_file() {
  using Limits = std::numeric_limits<T>;
  const detail::NetworkDescription network = draw_network(CustomLayers::left_out);
  const ModelCore<T> model = draw_model<T>(network);
  const std::span parameters = model.parameters();
  for (int count = parameters.empty() ? 0 : draw(0, 3); count > 0; --count) {
    parameters[std::size_t(draw(1, int(parameters.size())) - 1)] =
        draw_from<T>({-T{0}, T{1} / 3, Limits::max(), Limits::lowest(), Limits::min()});
  }
  const ScratchFile file;
  detail::save_model(model, file.path);

  const ModelCore<T> loaded(network, Seed{});
  detail::load_model(loaded, file.path, {});
  RC_ASSERT(same_bits(stored(loaded), stored(model)));

  // And by way of code that knows the network only from the file.
  const detail::StoredModel untyped = detail::read_model_file(file.path);
  RC_ASSERT(text_of(detail::make_plan(untyped.network)) == text_of(detail::make_plan(network)));
  RC_ASSERT(detail::network_json(untyped.network) == detail::network_json(network));
  detail::write_model_file(untyped, file.path);
  const ModelCore<T> rewritten(untyped.network, Seed{});
  detail::load_model(rewritten, file.path, {});
  RC_ASSERT(same_bits(stored(rewritten), stored(model)));
}

RC_GTEST_PROP(ModelFiles, RoundTrip, ()) {
  one_in(2) ? check_model_file<double>() : check_model_file<float>();
}

// Small and clipped, so that no network diverges.
template <class Optimizer>
Optimizer draw_settings(Optimizer settings) {
  settings.learning_rate = 1e-4 / draw(1, 9);
  settings.weight_decay = draw(0, 3) / 7.0;
  settings.l1_penalty = draw(0, 1) / 3e3;
  settings.clip_norm = 1.0 / draw(1, 3);
  settings.schedule = {.warmup_steps = draw(0, 4), .cosine_steps = draw(0, 9)};
  return settings;
}

template <class T, class Optimizer>
void check_checkpoint(const Optimizer& settings) {
  const detail::NetworkDescription network = draw_network(CustomLayers::allowed);
  const ModelCore<T> model = draw_model<T>(network);
  const detail::Plan& plan = model.state("test")->plan;
  RC_PRE(plan.parameter_count > 0U);
  const detail::LossPlan loss = draw_loss(plan);
  const bool drops = has_batch_norm(plan);  // which may refuse a last batch of one sample
  const detail::SyntheticProblem<T> data(plan, loss, std::size_t(draw(drops ? 5 : 1, 9)));
  const FitOptions options{
      .epochs = draw(1, 2), .batch_size = draw(2, 5), .progress = false, .drop_last = drops};
  const auto fit = [&](detail::TrainerCore<T>& trainer, const Optimizer& optimizer) {
    const History history =
        data.labels.empty()
            ? trainer.fit({data.inputs, detail::Values<T>(data.targets)}, &optimizer, options)
            : trainer.fit({data.inputs, detail::Labels(data.labels)}, &optimizer, options);
    return history.epochs.back().loss;
  };

  detail::TrainerCore<T> trainer(model, loss, &settings, {});
  try {
    fit(trainer, settings);
  } catch (const Error& error) {
    RC_PRE(std::string_view(error.what()).find("finite") == std::string_view::npos);
    throw;
  }
  const ScratchFile file;
  detail::save_trainer(trainer, &settings, file.path);

  const ModelCore<T> other_model(network, Seed{1001});
  Optimizer other_settings;
  detail::TrainerCore<T> other(other_model, loss, &other_settings, {});
  detail::load_trainer(other, &other_settings, file.path, {});
  RC_ASSERT(fit(other, other_settings) == fit(trainer, settings));
  RC_ASSERT(other.epochs() == trainer.epochs());
  RC_ASSERT(same_bits(stored(other_model), stored(model)));
}

RC_GTEST_PROP(Checkpoints, ResumeToTheSameBits, ()) {
  // clang-format off
  switch (draw(0, 3)) {
    case 0: return check_checkpoint<float>(draw_settings(Adam{.beta1 = 0.8}));
    case 1: return check_checkpoint<double>(draw_settings(Adam{.beta2 = 0.95}));
    case 2: return check_checkpoint<float>(draw_settings(AdamW{.epsilon = 1e-6}));
    default: return check_checkpoint<float>(draw_settings(Sgd{.momentum = 0.7, .nesterov = one_in(2)}));
  }
  // clang-format on
}

}  // namespace
}  // namespace kinglet::test
