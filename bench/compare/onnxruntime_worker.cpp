// Prediction through ONNX Runtime's C++ API, on one thread, with the tensors made beforehand.

#include <onnxruntime_cxx_api.h>

#include <cstdint>
#include <memory>

#include "bench/compare/worker.hpp"

namespace comparison {
namespace {

// The names that onnx_model.py gives.
constexpr const char* input_name = "x";
constexpr const char* output_name = "y";

Ort::Session open_session(const Json& request) {
  static const Ort::Env environment(ORT_LOGGING_LEVEL_WARNING);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1).SetExecutionMode(ORT_SEQUENTIAL);
  // The last level adds blocked layouts for Conv, which need not pay with few channels.
  options.SetGraphOptimizationLevel(request.at("variant") == "blocked" ? ORT_ENABLE_ALL
                                                                       : ORT_ENABLE_EXTENDED);
  options.AddConfigEntry("session.set_denormal_as_zero", "1");
  return {environment, path_in_folder(request, "model.onnx").c_str(), options};
}

Ort::Value tensor_over(std::vector<float>& values, const Ort::TypeInfo& type) {
  const std::vector<std::int64_t> shape = type.GetTensorTypeAndShapeInfo().GetShape();
  values.resize(type.GetTensorTypeAndShapeInfo().GetElementCount());
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  return Ort::Value::CreateTensor(memory, values.data(), values.size(), shape.data(), shape.size());
}

class Prediction {
 public:
  explicit Prediction(const Json& request)
      : session_(open_session(request)),
        x_(read_floats(request, "inputs")),
        input_(tensor_over(x_, session_.GetInputTypeInfo(0))),
        output_(tensor_over(y_, session_.GetOutputTypeInfo(0))),
        binding_(session_) {
    binding_.BindInput(input_name, input_);
    binding_.BindOutput(output_name, output_);
  }

  const std::vector<float>& run() {
    session_.Run(options_, binding_);
    return y_;
  }

 private:
  Ort::Session session_;
  Ort::RunOptions options_;
  std::vector<float> x_;
  std::vector<float> y_;
  Ort::Value input_;
  Ort::Value output_;
  Ort::IoBinding binding_;
};

Prepared prepare(const Json& request) {
  const auto prediction = std::make_shared<Prediction>(request);
  return {prediction->run(), by_the_clock([prediction] { prediction->run(); })};
}

}  // namespace
}  // namespace comparison

int main() { return comparison::serve({Ort::GetVersionString(), comparison::prepare}); }
