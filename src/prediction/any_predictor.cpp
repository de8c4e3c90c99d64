#include <cmath>
#include <kinglet/any_predictor.hpp>
#include <limits>

#include "src/cpu/flush_subnormals.hpp"
#include "src/fail.hpp"
#include "src/model_file/stored_model.hpp"
#include "src/plan/make_plan.hpp"

namespace kinglet::detail {

template <class T>
OpenedModel<T> open_model(const std::string& path, const FileLimits& limits) {
  StoredModel model = read_model_file(path, limits);
  const Plan plan = make_plan(model.network);
  const FlushSubnormals standard_mode;  // the caller's rounding must not change the weights
  std::vector<T> stored;
  stored.reserve(model.values.size());
  for (const double value : model.values) {
    if (std::isfinite(value) && std::abs(value) > std::numeric_limits<T>::max()) {
      fail("{}: stored value {} is {}, which no float holds; use BasicAnyPredictor<double>", path,
           stored.size(), value);
    }
    stored.push_back(static_cast<T>(value));
  }
  return {{plan, stored.data()}, plan.input_shape, plan.output_shape, std::move(model.classes)};
}

template OpenedModel<float> open_model(const std::string&, const FileLimits&);
template OpenedModel<double> open_model(const std::string&, const FileLimits&);

}  // namespace kinglet::detail
