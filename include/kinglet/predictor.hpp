#pragma once

#include <cstddef>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/model.hpp>
#include <memory>
#include <span>
#include <utility>

namespace kinglet {
namespace detail {

struct Plan;
template <class T>
class Inference;

// A Predictor without its type.
template <class T>
class PredictorCore {
 public:
  explicit PredictorCore(const ModelCore<T>& model);
  PredictorCore(const Plan& plan, const T* stored);
  PredictorCore(const PredictorCore& other);
  PredictorCore& operator=(const PredictorCore& other);
  PredictorCore(PredictorCore&& other) noexcept;
  PredictorCore& operator=(PredictorCore&& other) noexcept;
  ~PredictorCore();

  void update(const ModelCore<T>& model);
  void predict(const Values<T>& x, const OutputValues<T>& y);

  // Values would gather these rows on the heap, so they go through one sample's room instead.
  template <ScatteredRows<T> Range>
  void predict_rows(Range& rows, const OutputValues<T>& y) {
    std::size_t count = 0;
    for (auto row = rows.begin(); row != rows.end(); ++row) ++count;
    DataLayout layout;
    layout.append(count);
    Row<ElementOf<Range>>::append_dimensions(layout);
    const std::span<T> sample = room_for_sample(count * Row<ElementOf<Range>>::size, layout, y);
    std::size_t filled = 0;
    T* outputs = y.start;
    for (const auto& row : rows) {
      for (const T value : row) {
        sample[filled++] = value;
        if (filled < sample.size()) continue;
        outputs = predict_from_room(outputs);
        filled = 0;
      }
    }
  }

 private:
  std::span<T> room_for_sample(std::size_t size, const DataLayout& layout,
                               const OutputValues<T>& y);
  T* predict_from_room(T* outputs);  // returns the end of what it wrote
  [[nodiscard]] Inference<T>& inference() const;

  std::unique_ptr<Inference<T>> inference_;
};

}  // namespace detail

/// A snapshot of a model's weights with memory of its own, for calls that must not miss a deadline.
/// Only constructing and copying allocate. Each thread needs its own copy.
template <Network Net, detail::Precision T = float>
class Predictor {
 public:
  explicit Predictor(const Model<Net, T>& model) : core_(detail::Access::core(model)) {}

  /// Writes the outputs of the samples in `x` to `y`. For one sample, the two may overlap.
  void operator()(const detail::Values<T>& x, const detail::OutputValues<T>& y) {
    core_.predict(x, y);
  }
  template <detail::ScatteredRows<T> Rows>
  void operator()(Rows&& x, const detail::OutputValues<T>& y) {
    core_.predict_rows(x, y);
  }

  /// Takes the model's present weights.
  void update(const Model<Net, T>& model) { core_.update(detail::Access::core(model)); }

  void swap(Predictor& other) noexcept { std::swap(core_, other.core_); }
  friend void swap(Predictor& a, Predictor& b) noexcept { a.swap(b); }

 private:
  detail::PredictorCore<T> core_;
};

}  // namespace kinglet
