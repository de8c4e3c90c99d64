#include <algorithm>
#include <cmath>
#include <kinglet/updater.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/model/data_checks.hpp"
#include "src/model/model_state.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/runtime/cpu/update.hpp"
#include "src/training/diagnosis.hpp"
#include "src/training/optimizer_settings.hpp"

namespace kinglet::detail {

template <class T>
struct UpdaterCore<T>::State {
  explicit State(std::shared_ptr<ModelState<T>> shared)
      : model(std::move(shared)),
        update({resolve_threads(0), chosen_instruction_set()}),
        optimizer(model->plan.parameter_count),
        gradient(model->plan.parameter_count) {}

  std::shared_ptr<ModelState<T>> model;
  CpuUpdate<T> update;
  OptimizerState<T> optimizer;
  AlignedBuffer<T> gradient;
};

template <class T>
UpdaterCore<T>::UpdaterCore(const ModelCore<T>& model, OptimizerSettings optimizer)
    : state_(std::make_unique<State>(model.state("Updater"))) {
  const FlushSubnormals standard_mode;
  checked_optimizer<T>("Updater", optimizer);
}

template <class T>
UpdaterCore<T>::UpdaterCore(UpdaterCore&& other) noexcept = default;
template <class T>
UpdaterCore<T>& UpdaterCore<T>::operator=(UpdaterCore&& other) noexcept = default;
template <class T>
UpdaterCore<T>::~UpdaterCore() = default;

template <class T>
auto UpdaterCore<T>::state(std::string_view call) const -> State& {
  if (!state_) fail("{}: the Updater has been moved from", call);
  return *state_;
}

template <class T>
void UpdaterCore<T>::set_frozen(Count first, Count last, bool frozen) {
  const std::string_view call = frozen ? "Updater::freeze" : "Updater::unfreeze";
  State& self = state(call);
  freeze_layers(call, self.model->plan, first, last, frozen, self.optimizer.ranges);
}

template <class T>
void UpdaterCore<T>::step(const Values<T>& gradient, OptimizerSettings optimizer) {
  constexpr std::string_view call = "Updater::step";
  const FlushSubnormals standard_mode;
  State& self = state(call);
  ModelState<T>& model = *self.model;
  check_parameter_count({call, "the gradient"}, gradient.size, gradient.layout, model.plan);
  const UpdateRule rule = checked_optimizer<T>(call, optimizer).rule_after(self.optimizer.steps);

  T* const copy = self.gradient.data();
  std::copy_n(gradient.begin(), gradient.size, copy);
  const GradientSize size =
      self.update.prepare(rule, {&copy, 1}, model.stored.data(), self.optimizer);
  if (!std::isfinite(size.squared_norm)) {
    fail("{}: step {} was not made, because {}", call, self.optimizer.steps + 1,
         diagnose_gradient<T>(model, self.optimizer.ranges, rule,
                              {gradient.begin(), gradient.size}));
  }
  self.update.apply(rule, size, copy, model.stored.data(), self.optimizer);
}

template class UpdaterCore<float>;
template class UpdaterCore<double>;

}  // namespace kinglet::detail
