#include <kinglet/predictor.hpp>
#include <string_view>

#include "src/base/fail.hpp"
#include "src/model/layout_check.hpp"
#include "src/model/model_state.hpp"
#include "src/prediction/inference.hpp"

namespace kinglet::detail {
namespace {

constexpr std::string_view predictor_call = "Predictor";

bool is_one_sample(std::size_t size, const DataLayout& layout, int sample_size) {
  return size == static_cast<std::size_t>(sample_size) && layout.rank < 2 &&
         layout.order == DataLayout::Order::row_major;
}

template <class T>
std::size_t checked_count(const Plan& plan, std::size_t size, const DataLayout& layout,
                          const OutputValues<T>& y) {
  const auto each = static_cast<std::size_t>(plan.input_size);
  if (size != 0) check_layout({predictor_call, "x"}, layout, plan.input_shape);
  if (size % each != 0) {
    fail("{}: x holds {} values, which is no multiple of the {} in one sample", predictor_call,
         size, each);
  }
  check_samples({predictor_call, "y"}, y.size, y.layout, plan.output_shape, size / each);
  return size / each;
}

}  // namespace

template <class T>
PredictorCore<T>::PredictorCore(const ModelCore<T>& model)
    : PredictorCore(model.state(predictor_call)->plan, model.state(predictor_call)->stored.data()) {
}

template <class T>
PredictorCore<T>::PredictorCore(const Plan& plan, const T* stored)
    : inference_(std::make_unique<Inference<T>>(plan, stored, chosen_instruction_set())) {}

template <class T>
PredictorCore<T>::PredictorCore(const PredictorCore& other)
    : inference_(std::make_unique<Inference<T>>(other.inference())) {}

template <class T>
PredictorCore<T>& PredictorCore<T>::operator=(const PredictorCore& other) {
  if (this != &other) *this = PredictorCore(other);
  return *this;
}

template <class T>
PredictorCore<T>::PredictorCore(PredictorCore&& other) noexcept = default;
template <class T>
PredictorCore<T>& PredictorCore<T>::operator=(PredictorCore&& other) noexcept = default;
template <class T>
PredictorCore<T>::~PredictorCore() = default;

template <class T>
Inference<T>& PredictorCore<T>::inference() const {
  if (!inference_) fail("{}: it has been moved from", predictor_call);
  return *inference_;
}

template <class T>
void PredictorCore<T>::update(const ModelCore<T>& model) {
  inference().set_weights(model.state("Predictor::update")->stored.data());
}

template <class T>
void PredictorCore<T>::predict(const Values<T>& x, const OutputValues<T>& y) {
  Inference<T>& network = inference();
  const Plan& plan = network.plan();
  if (is_one_sample(x.size, x.layout, plan.input_size) &&
      is_one_sample(y.size, y.layout, plan.output_size)) {
    return network.run_one(x.begin(), y.start);
  }
  const std::size_t samples = checked_count(plan, x.size, x.layout, y);
  if (samples > 1) check_apart<T>({predictor_call, "y"}, y, "x", {x.begin(), x.size});
  network.run(x.begin(), y.start, samples);
}

template <class T>
std::span<T> PredictorCore<T>::room_for_sample(std::size_t size, const DataLayout& layout,
                                               const OutputValues<T>& y) {
  checked_count(inference().plan(), size, layout, y);
  return inference_->spare_sample();
}

template <class T>
T* PredictorCore<T>::predict_from_room(T* outputs) {
  inference_->run_one(inference_->spare_sample().data(), outputs);
  return outputs + inference_->plan().output_size;
}

template class PredictorCore<float>;
template class PredictorCore<double>;

}  // namespace kinglet::detail
