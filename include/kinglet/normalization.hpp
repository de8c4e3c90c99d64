#pragma once

#include <kinglet/detail/data_views.hpp>
#include <kinglet/model.hpp>
#include <type_traits>

namespace kinglet {
namespace detail {

template <class T>
void standardize(const ModelCore<T>& model, const Values<T>& x);

}  // namespace detail

/// Sets each Normalize of the model so that, over the samples `x`, each of its channels comes out
/// with mean 0 and variance 1. A constant channel is only shifted.
template <Network Net, detail::Precision T>
void set_normalization(Model<Net, T>& model, const std::type_identity_t<detail::Values<T>>& x) {
  detail::standardize(detail::Access::core(model), x);
}

}  // namespace kinglet
