#include "src/cli/convert/foreign_formats.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

struct ForeignFormat {
  std::array<std::string_view, 4> extensions;
  const char* name;
  const char* way_to_onnx;
  std::string_view mark = {};  // by which it is known under another name
  std::size_t mark_offset = 0;
};

constexpr ForeignFormat foreign_formats[] = {
    {{".tflite", ".lite"},
     "a TensorFlow Lite model",
     "python -m tf2onnx.convert --tflite FILE --output model.onnx",
     "TFL3",
     4},
    {{".pt", ".pth", ".pt2", ".ckpt"},
     "a PyTorch file",
     "load it in PyTorch, and call torch.onnx.export(model.eval(), example, \"model.onnx\")"},
    {{".keras", ".h5", ".hdf5"},
     "a Keras model",
     "keras.models.load_model(FILE).export(\"model.onnx\", format=\"onnx\")",
     "\x89HDF"},
    {{".pb"},
     "a TensorFlow graph",
     "python -m tf2onnx.convert --saved-model FOLDER --output model.onnx"},
    {{".zip"},
     "a zip archive, as PyTorch, Keras and stable-baselines3 save",
     "load it there, and call torch.onnx.export or model.export(format=\"onnx\")",
     "PK\3\4"}};

}  // namespace

void refuse_foreign_format(const std::string& path, std::string_view extension) {
  std::array<char, 8> start{};
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) {  // a pipe can be read only once
    std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  }
  for (const auto& [extensions, name, way_to_onnx, mark, mark_offset] : foreign_formats) {
    const bool is_named = !extension.empty() && std::ranges::count(extensions, extension) != 0;
    const bool is_marked =
        !mark.empty() && std::string_view(start.data() + mark_offset, mark.size()) == mark;
    if (is_named || is_marked) {
      fail("{} is {}, which Kinglet does not read; to get an ONNX file: {}", path, name,
           way_to_onnx);
    }
  }
}

}  // namespace kinglet::detail
