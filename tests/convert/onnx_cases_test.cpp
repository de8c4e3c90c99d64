// ONNX's own cases, from libonnx-testdata. Built only where ONNX is.

#include <gmock/gmock.h>

#include <kinglet/error.hpp>
#include <map>

#include "src/formats/onnx/graph.hpp"
#include "tests/convert/models.hpp"

namespace kinglet::test {
namespace {

namespace graphs = detail::onnx_graph;

// For the cases whose operators are all known: a part of the name, and a part of the message.
constexpr std::pair<const char*, const char*> listed_refusals[] = {
    {"3d", "only 1-D and 2-D windows"},
    {"d1d2d3d4d5", "at most 6 dimensions"},
    {"STRING", "string"},
    {"_seq", "holds no tensor"},
    {"_opt", "holds no tensor"},
    {"dropout", "its output 2"},
    {"with_argmax", "its output 2"},
    {"training", "export the model in evaluation mode"},
    {"pool_2d_pads", "at most half its kernel size"},
    {"cubic", "attribute mode"},
    {"crop_and_resize", "attribute coordinate_transformation_mode"},
    {"downsample_scales_linear_align_corners", "ambiguous"},
    {"scatternd", "attribute reduction"},
    {"batch_dim1", "attribute batch_dims"},
    {"zero", "empty"},
    {"out_of_bounds", "empty"}};

// A case with its first inputs left to the network, and the others made constants.
class OnnxCase {
 public:
  OnnxCase(const std::filesystem::path& folder, std::size_t variable_inputs)
      : graph_(graphs::read_graph(folder / "model.onnx")) {
    const auto read = [&](const std::string& role, std::size_t index, graphs::ElementType type) {
      graphs::Tensor tensor =
          graphs::read_tensor(folder / "test_data_set_0" / (role + std::to_string(index) + ".pb"));
      if (std::exchange(tensor.type, type) != type) {  // a bfloat16 is stored as its bits
        for (double& value : tensor.values) value = decode(type, static_cast<std::uint64_t>(value));
      }
      return tensor;
    };
    for (const graphs::GraphPort& port : graph_.outputs) options_.outputs.push_back(port.name);
    const auto is_tensor = [](const graphs::GraphPort& port) { return bytes_of(port.type) != 0; };
    if (!std::ranges::all_of(graph_.inputs, is_tensor)) return;
    for (std::size_t index = 0; const graphs::GraphPort& port : std::exchange(graph_.inputs, {})) {
      const graphs::Tensor& tensor = inputs_[port.name] = read("input_", index, port.type);
      if (index++ < variable_inputs) {
        graph_.inputs.push_back({port.name, port.type, tensor.shape});
      } else {
        graph_.initializers[port.name] = std::make_shared<const graphs::Tensor>(tensor);
      }
    }
    if (graph_.inputs.empty()) {  // a network needs one
      inputs_["spare"] = outputs_["spare"] = {.shape = {}, .values = {1}};
      graph_.inputs = {{"spare", graphs::ElementType::float64, graphs::Integers{}}};
      options_.outputs.emplace_back("spare");
    }
    if (!std::ranges::all_of(graph_.outputs, is_tensor)) return;
    for (std::size_t index = 0; const graphs::GraphPort& port : graph_.outputs) {
      outputs_[port.name] = read("output_", index++, port.type);
    }
  }

  // Returns the reason if it is refused.
  [[nodiscard]] std::string check() const try {
    const detail::StoredModel model = graphs::import_graph(graph_, {}, options_);
    const ModelPort& first = model.ports.inputs[0];
    const std::size_t samples = inputs_.at(first.name).values.size() / first.size;
    for (std::size_t sample = 0; sample < samples; ++sample) {
      Values x;
      for (const ModelPort& port : model.ports.inputs) {
        std::ranges::copy(row_of(inputs_.at(port.name).values, sample, port.size),
                          std::back_inserter(x));
      }
      const Values y = outputs_of(model, x);
      for (const ModelPort& port : model.ports.outputs) compare(y, port, sample, samples);
    }
    return "";
  } catch (const Error& error) {
    return error.what();
  }

 private:
  void compare(const Values& y, const ModelPort& port, std::size_t sample,
               std::size_t samples) const {
    const graphs::Tensor& expected = outputs_.at(port.name);
    ASSERT_EQ(expected.values.size(), samples * port.size);
    // Halves are computed in float, so the case's rounding is the difference.
    const double tolerance = expected.type == graphs::ElementType::float16    ? 0x1p-10
                             : expected.type == graphs::ElementType::bfloat16 ? 0x1p-7
                                                                              : 1e-5;
    for (std::size_t i = 0; i < port.size; ++i) {
      const double wanted = expected.values[sample * port.size + i];
      const double actual = y[port.offset + i];
      if (actual == wanted || (std::isnan(actual) && std::isnan(wanted))) continue;
      ASSERT_NEAR(actual, wanted, tolerance * std::max(1.0, std::abs(wanted)))
          << port.name << ' ' << i;
    }
  }

  graphs::Graph graph_;
  graphs::ImportOptions options_;
  std::map<std::string, graphs::Tensor> inputs_;
  std::map<std::string, graphs::Tensor> outputs_;
};

bool is_listed(const std::string& name, const std::string& reason) {
  return reason.find("no such operator") != std::string::npos ||
         std::ranges::any_of(listed_refusals, [&](const auto& entry) {
           return name.find(entry.first) != std::string::npos &&
                  reason.find(entry.second) != std::string::npos;
         });
}

// Each runs with all of its inputs computed, with the first, and with none. Operators take weights
// and settings only as constants, so the second has to convert. Returns how many did.
int check_cases(const std::string& kind) {
  int matched = 0;
  for (const auto& entry : std::filesystem::directory_iterator(KINGLET_ONNX_CASES "/" + kind)) {
    const std::string name = entry.path().filename();
    if (name.find("window") != std::string::npos) continue;  // expected with a pi of 3.1415
    SCOPED_TRACE(name);
    const std::string with_all = OnnxCase(entry.path(), 100).check();
    const std::string with_first = OnnxCase(entry.path(), 1).check();
    const std::string with_none = OnnxCase(entry.path(), 0).check();
    const bool converts =
        with_first.empty() || with_all.empty() ||
        (with_none.empty() && with_first.find("must be a constant") != std::string::npos);
    matched += converts ? 1 : 0;
    EXPECT_TRUE(converts || is_listed(name, with_first)) << with_first;
  }
  return matched;
}

class HeavyOnnxCases : public testing::Test {
  void SetUp() override {
    if (!std::filesystem::is_directory(KINGLET_ONNX_CASES))
      GTEST_SKIP() << "libonnx-testdata is not installed";
  }
};

TEST_F(HeavyOnnxCases, OfOperatorsMatchOrAreRefusedForAListedReason) {
  EXPECT_GE(check_cases("node"), 627);
}

TEST_F(HeavyOnnxCases, FromPyTorchMatchOrAreRefusedForAListedReason) {
  EXPECT_GE(check_cases("pytorch-converted"), 69);
  EXPECT_GE(check_cases("pytorch-operator"), 35);
}

}  // namespace
}  // namespace kinglet::test
