#pragma once

#include <cstddef>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/file_limits.hpp>
#include <kinglet/layer_tiles.hpp>
#include <kinglet/model_port.hpp>
#include <kinglet/predictor.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace kinglet {
namespace detail {

template <class T>
struct OpenedModel {
  PredictorCore<T> core;
  Shape input;
  Shape output;
  std::vector<std::string> classes;
  Ports ports;
};

}  // namespace detail

/// A Predictor for a file that `save` or `kinglet convert` wrote, or for its bytes, whatever its
/// network. It computes in T, whichever precision the file has.
template <detail::Precision T>
class BasicAnyPredictor {
 public:
  explicit BasicAnyPredictor(const detail::FileOrBytes& source, const FileLimits& limits = {});
  BasicAnyPredictor(const BasicAnyPredictor& other);
  BasicAnyPredictor& operator=(const BasicAnyPredictor& other);
  BasicAnyPredictor(BasicAnyPredictor&& other) noexcept;
  BasicAnyPredictor& operator=(BasicAnyPredictor&& other) noexcept;
  ~BasicAnyPredictor();

  /// Writes the outputs of the samples in `x` to `y`. For one sample, the two may overlap.
  void operator()(const detail::Values<T>& x, const detail::OutputValues<T>& y) {
    model_.core.predict(x, y);
  }
  template <detail::ScatteredRows<T> Rows>
  void operator()(Rows&& x, const detail::OutputValues<T>& y) {
    model_.core.predict_rows(x, y);
  }

  /// These four describe one sample.
  [[nodiscard]] Shape input_shape() const { return model_.input; }
  [[nodiscard]] Shape output_shape() const { return model_.output; }
  [[nodiscard]] std::size_t input_size() const { return std::size_t(model_.input.size()); }
  [[nodiscard]] std::size_t output_size() const { return std::size_t(model_.output.size()); }

  /// A classifier's labels, by output, if the file lists them.
  [[nodiscard]] std::span<const std::string> classes() const { return model_.classes; }

  /// The parts of a sample, by the names of the ONNX file that the model came from. Any other model
  /// has one "input" and one "output".
  [[nodiscard]] std::span<const ModelPort> inputs() const { return model_.ports.inputs; }
  [[nodiscard]] std::span<const ModelPort> outputs() const { return model_.ports.outputs; }

  void swap(BasicAnyPredictor& other) noexcept { std::swap(*this, other); }
  friend void swap(BasicAnyPredictor& a, BasicAnyPredictor& b) noexcept { a.swap(b); }

 private:
  detail::OpenedModel<T> model_;
};

using AnyPredictor = BasicAnyPredictor<float>;

}  // namespace kinglet
