#include <algorithm>
#include <kinglet/updater.hpp>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/model/data_checks.hpp"
#include "src/training/diagnosis.hpp"
#include "src/training/optimizer_settings.hpp"
#include "src/training/updater_state.hpp"

namespace kinglet::detail {

template <class T>
UpdaterCore<T>::UpdaterCore(const ModelCore<T>& model, OptimizerSettings optimizer)
    : state_(std::make_unique<UpdaterState<T>>(model.state("Updater"))) {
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
UpdaterState<T>& UpdaterCore<T>::state(std::string_view call) const {
  if (!state_) fail("{}: the Updater has been moved from", call);
  return *state_;
}

template <class T>
void UpdaterCore<T>::reset() {
  restart(state("Updater::reset").optimizer);
}

template <class T>
void UpdaterCore<T>::set_frozen(Count first, Count last, bool frozen) {
  const std::string_view call = frozen ? "Updater::freeze" : "Updater::unfreeze";
  UpdaterState<T>& self = state(call);
  freeze_layers(call, self.model->plan, first, last, frozen, self.optimizer.ranges);
}

template <class T>
void UpdaterCore<T>::step(const Values<T>& gradient, OptimizerSettings optimizer) {
  constexpr std::string_view call = "Updater::step";
  const FlushSubnormals standard_mode;
  UpdaterState<T>& self = state(call);
  ModelState<T>& model = *self.model;
  check_parameter_count({call, "the gradient"}, gradient.size, gradient.layout, model.plan);
  const UpdateRule rule = checked_optimizer<T>(call, optimizer).rule_after(self.optimizer.steps);

  T* const copy = self.gradient.data();
  std::copy_n(gradient.begin(), gradient.size, copy);
  Step step{rule};
  if (!self.update.finish(step, {{&copy, 1}, model.stored.data(), &self.optimizer})) {
    fail("{}: step {} was not made, because {}", call, self.optimizer.steps + 1,
         diagnose_gradient<T>(model, self.optimizer.ranges, rule,
                              {gradient.begin(), gradient.size}));
  }
}

template class UpdaterCore<float>;
template class UpdaterCore<double>;

}  // namespace kinglet::detail
