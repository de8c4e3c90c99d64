#include <kinglet/any_predictor.hpp>
#include <utility>

#include "src/base/flush_subnormals.hpp"
#include "src/formats/safetensors/stored_model.hpp"
#include "src/graph/make_plan.hpp"

namespace kinglet::detail {

template <class T>
OpenedModel<T> open_model(const FileOrBytes& source, const FileLimits& limits) {
  const FlushSubnormals standard_mode;  // the caller's rounding must not change the weights
  BasicStoredModel<T> model = read_model_file<T>(source, limits);
  const Plan plan = make_plan(model.network);
  return {
      {plan, model.values.data()}, plan.input_shape, plan.output_shape, std::move(model.classes)};
}

template OpenedModel<float> open_model(const FileOrBytes&, const FileLimits&);
template OpenedModel<double> open_model(const FileOrBytes&, const FileLimits&);

}  // namespace kinglet::detail
