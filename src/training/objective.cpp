#include <kinglet/objective.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/training/objective_state.hpp"

namespace kinglet::detail {

template <class T>
ObjectiveCore<T>::ObjectiveCore(std::vector<int> sizes, const ObjectiveFunction& function,
                                const ObjectiveOptions& options)
    : state_(std::make_shared<ObjectiveState<T>>(std::move(sizes), function, options)) {}

template <class T>
const std::shared_ptr<ObjectiveState<T>>& ObjectiveCore<T>::state(std::string_view call) const {
  if (!state_) fail("{}: the Objective has been moved from", call);
  return state_;
}

template <class T>
std::vector<T> ObjectiveCore<T>::values(std::span<const ObjectiveArgument<T>> arguments) const {
  constexpr std::string_view call = "Objective::values";
  const FlushSubnormals standard_mode;
  ObjectiveState<T>& objective = *state(call);
  std::vector<T> results = objective.values(call, arguments, objective.noise_key(0, 0));
  ++objective.noise().uses;
  return results;
}

template class ObjectiveCore<float>;
template class ObjectiveCore<double>;

}  // namespace kinglet::detail
