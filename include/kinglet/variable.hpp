#pragma once

#include <kinglet/model.hpp>
#include <span>

namespace kinglet {

/// `N` free numbers, for objectives. If no Minimizer trains it, it is a setting that can change
/// between steps. It is copied and moved as a Model is.
template <int N, detail::Precision T = float>
class Variable {
  static_assert(N > 0, "a Variable has at least one element");

 public:
  Variable() : Variable(0) {}
  explicit Variable(double value) : core_(N, value) {}

  std::span<T> values() { return core_.parameters(); }
  std::span<const T> values() const { return core_.parameters(); }

  /// Its traced vector, within the function of an Objective.
  TracedVector<N> operator()() const { return detail::Tracing::make<N>(core_.trace({}), {}); }

 private:
  friend struct detail::Access;
  detail::ModelCore<T> core_;
};

}  // namespace kinglet
