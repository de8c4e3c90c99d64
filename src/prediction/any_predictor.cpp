#include <kinglet/any_predictor.hpp>
#include <utility>

#include "src/base/flush_subnormals.hpp"
#include "src/formats/safetensors/ports.hpp"
#include "src/formats/safetensors/stored_model.hpp"
#include "src/graph/make_plan.hpp"

namespace kinglet {
namespace detail {
namespace {

template <class T>
OpenedModel<T> open_model(const FileOrBytes& source, const FileLimits& limits) {
  const FlushSubnormals standard_mode;  // the caller's rounding must not change the weights
  BasicStoredModel<T> model = read_model_file<T>(source, limits);
  const Plan plan = make_plan(model.network);
  return {{plan, model.values.data()},
          plan.input_shape,
          plan.output_shape,
          std::move(model.classes),
          with_default_names(std::move(model.ports), plan)};
}

}  // namespace
}  // namespace detail

template <detail::Precision T>
BasicAnyPredictor<T>::BasicAnyPredictor(const detail::FileOrBytes& source, const FileLimits& limits)
    : model_(detail::open_model<T>(source, limits)) {}

// These are not inline for the reason that FileOrBytes gives.
template <detail::Precision T>
BasicAnyPredictor<T>::BasicAnyPredictor(const BasicAnyPredictor& other) = default;
template <detail::Precision T>
BasicAnyPredictor<T>& BasicAnyPredictor<T>::operator=(const BasicAnyPredictor& other) = default;
template <detail::Precision T>
BasicAnyPredictor<T>::BasicAnyPredictor(BasicAnyPredictor&& other) noexcept = default;
template <detail::Precision T>
BasicAnyPredictor<T>& BasicAnyPredictor<T>::operator=(BasicAnyPredictor&& other) noexcept = default;
template <detail::Precision T>
BasicAnyPredictor<T>::~BasicAnyPredictor() = default;

template class BasicAnyPredictor<float>;
template class BasicAnyPredictor<double>;

}  // namespace kinglet
