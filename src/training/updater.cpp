#include <algorithm>
#include <cmath>
#include <kinglet/updater.hpp>
#include <utility>

#include "src/cpu/flush_subnormals.hpp"
#include "src/cpu/parallel.hpp"
#include "src/cpu/update.hpp"
#include "src/fail.hpp"
#include "src/training/data_checks.hpp"
#include "src/training/diagnosis.hpp"
#include "src/training/model_state.hpp"
#include "src/training/settings.hpp"

namespace kinglet::detail {

template <class T>
struct UpdaterCore<T>::State {
  explicit State(std::shared_ptr<ModelState<T>> shared)
      : model(std::move(shared)),
        update(resolve_threads(0), chosen_instruction_set()),
        optimizer(model->plan.parameter_count),
        gradient(model->plan.parameter_count) {}

  std::shared_ptr<ModelState<T>> model;
  CpuUpdate<T> update;
  OptimizerState<T> optimizer;
  AlignedBuffer<T> gradient;
};

template <class T>
UpdaterCore<T>::UpdaterCore(const ModelCore<T>& model, const OptimizerSettings& optimizer)
    : state_(std::make_unique<State>(model.state("Updater"))) {
  checked_rule<T>("Updater", optimizer);
}

template <class T>
UpdaterCore<T>::UpdaterCore(UpdaterCore&& other) noexcept = default;
template <class T>
UpdaterCore<T>& UpdaterCore<T>::operator=(UpdaterCore&& other) noexcept = default;
template <class T>
UpdaterCore<T>::~UpdaterCore() = default;

template <class T>
void UpdaterCore<T>::step(const Values<T>& gradient, const OptimizerSettings& optimizer) {
  constexpr std::string_view call = "Updater::step";
  if (!state_) fail("{}: the Updater has been moved from", call);
  ModelState<T>& model = *state_->model;
  check_parameter_count({call, "the gradient"}, gradient.size, gradient.layout, model.plan);
  const UpdateRule rule = checked_rule<T>(call, optimizer);

  const FlushSubnormals standard_mode;
  T* const copy = state_->gradient.data();
  std::copy_n(gradient.begin(), gradient.size, copy);
  const GradientSize size =
      state_->update.prepare(rule, {&copy, 1}, model.stored.data(), state_->optimizer);
  if (!std::isfinite(size.squared_norm)) {
    fail("{}: step {} was not made, because {}", call, state_->optimizer.steps + 1,
         diagnose_gradient<T>(model.plan, {copy, gradient.size}));
  }
  state_->update.apply(rule, size, copy, model.stored.data(), state_->optimizer);
}

template class UpdaterCore<float>;
template class UpdaterCore<double>;

}  // namespace kinglet::detail
