// Built only where ONNX is.

#include <gmock/gmock.h>

#include <kinglet/any_predictor.hpp>
#include <kinglet/files.hpp>
#include <map>
#include <sstream>

#include "src/cli/convert/convert.hpp"
#include "src/cli/convert/import_options.hpp"
#include "src/formats/onnx/graph.hpp"
#include "tests/convert/every_layer.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

namespace fs = std::filesystem;
namespace graphs = detail::onnx_graph;
using testing::HasSubstr;

TEST(RecurrentOnnx, BothOfPyTorchsExportersGiveItsOutputsInTheFewestLayers) {
  const std::map<char, std::string> layers{{'e', "Permute<1, 0> Lstm<2> Conv<1, 1> Reshape<4, 1> "},
                                           {'l', "Permute<1, 0> Lstm<2> Dense<1> "},
                                           {'f', "Permute<1, 0> Gru<2> Gru<2> Dense<1> "}};
  const std::string folder = KINGLET_TESTS_DIR "/convert/pytorch/";
  std::ifstream outputs(folder + "outputs.txt");
  int files = 0;
  for (std::string name, line; outputs >> name && std::getline(outputs, line); ++files) {
    SCOPED_TRACE(name);
    std::istringstream numbers(line);
    const detail::StoredModel model = graphs::import_graph(graphs::read_graph(folder + name));
    expect_close(outputs_of(model, scattered(24)), {std::istream_iterator<double>(numbers), {}});
    std::string names;
    for (const auto& layer : detail::make_plan(model.network).layers) names += layer.name + ' ';
    EXPECT_EQ(names, layers.at(name[0]));
  }
  EXPECT_EQ(files, 6);
}

struct Twice {
  auto operator()(auto x) const { return x * 2; }
};

TEST(OnnxFile, HoldsEveryLayerAndIsReplacedWhole) {
  const Folder folder;
  const detail::StoredModel model = everything_model();
  write_model_file(model, folder / "a.safetensors");
  fs::create_hard_link(folder.write("b.onnx", "old"), folder / "old");
  detail::convert_file(folder / "a.safetensors", folder / "b.onnx");
  EXPECT_EQ(folder.read("old"), "old");
  detail::convert_file(folder / "b.onnx", folder / "c.safetensors");
  const detail::StoredModel back = detail::read_model_file(folder / "c.safetensors");
  EXPECT_EQ(back.values, model.values);
  EXPECT_EQ(back.classes, model.classes);
  const Values inputs = scattered(Everything::input_size);
  expect_close(outputs_of(back, inputs), outputs_of(model, inputs));

  const std::string report = detail::inspect_file(folder / "b.onnx");
  EXPECT_THAT(report, HasSubstr("Input \"input\": float ?x9x8x2\n"));
  EXPECT_THAT(report, HasSubstr("4 \"Conv\"\n"));
  EXPECT_THAT(report, HasSubstr("Residual"));
  EXPECT_THAT(report, HasSubstr("Stride<Size{1, 2}>, Pad<1, Size{2, 1}>\n"));
  EXPECT_THAT(report, HasSubstr("Dilation<2>, Groups<2>, NoBias\n"));
  EXPECT_THAT(report, testing::Not(HasSubstr("\x1b")));
}

// Protobuf's encoding, by hand: no writer would make most of these files.
std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 128; value /= 128) bytes += static_cast<char>(128 + value % 128);
  return bytes + static_cast<char>(value);
}
std::string field(unsigned number, std::uint64_t value) {
  return varint(8 * number) + varint(value);
}
std::string field(unsigned number, const std::string& bytes) {
  return varint(8 * number + 2) + varint(bytes.size()) + bytes;
}

// A model of IR 10 that multiplies one value by the float tensor w, which `rest` describes.
std::string model_with(const std::string& rest, const std::string& type = "Mul") {
  const std::string node = field(1, "x") + field(1, "w") + field(2, "y") + field(4, type);
  const std::string port = field(2, field(1, field(1, 1) + field(2, field(1, field(1, 1)))));
  return field(1, 10) + field(8, field(2, 20)) +
         field(7, field(1, node) + field(5, field(2, 1) + field(8, "w") + rest) +
                      field(11, field(1, "x") + port) + field(12, field(1, "y") + port));
}

std::string external(const std::string& location, const std::string& offset = "0") {
  return field(14, 1) + field(13, field(1, "location") + field(2, location)) +
         field(13, field(1, "offset") + field(2, offset));
}

std::string two() { return {"\0\0\0\x40", 4}; }

std::string refusal_of(const Folder& folder, const std::string& bytes,
                       const std::string& name = "bad.onnx") {
  return error_from([&] { detail::convert_file(folder.write(name, bytes), folder / "out.hpp"); });
}

TEST(OnnxFile, ReadsExternalDataOnlyFromItsOwnFolder) {
  const Folder folder;
  fs::create_directories(folder / "model/weights");
  fs::create_directories(folder / "model2");
  folder.write("model/weights/w", "skip" + two());
  const std::string outside = folder.write("model2/w", two());
  fs::create_symlink(outside, folder / "model/link");
  const std::string good = folder.write("model/a.onnx", model_with(external("weights/w", "4")));
  expect_close(outputs_of(import_graph(graphs::read_graph(good)), {3}), {6});

  const auto refusal = [&](const std::string& rest) {
    return refusal_of(folder, model_with(rest), "model/a.onnx");
  };
  for (const std::string& location : std::vector<std::string>{"../model2/w", outside, "link"}) {
    EXPECT_THAT(refusal(external(location)), HasSubstr("outside the model's folder"));
  }
  EXPECT_THAT(refusal(external(std::string(5000, 'a'))), HasSubstr("too long a name"));
  EXPECT_THAT(refusal(external("absent")), HasSubstr("\"absent\" cannot be read"));
  EXPECT_THAT(refusal(external("weights")), HasSubstr("not a regular file"));
  EXPECT_THAT(refusal(external("weights/w", "5")), HasSubstr("4 bytes from offset 5"));
  EXPECT_THAT(refusal(external("weights/w", "-1")), HasSubstr("not a count of bytes"));
  EXPECT_THAT(refusal(field(1, 1ULL << 40) + external("weights/w")), HasSubstr("has 8"));
}

TEST(OnnxFile, ShortAndLyingFilesAreRefused) {
  const Folder folder;
  const std::string whole = model_with(field(9, two()));
  detail::convert_file(folder.write("good.onnx", whole), folder / "good.hpp");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(refusal_of(folder, whole.substr(0, size)), HasSubstr("bad.onnx: it is cut short"));
  }
  const std::string opset = field(8, field(2, 20));  // most writers put it last
  EXPECT_THAT(refusal_of(folder, std::string(whole).erase(whole.find(opset), opset.size())),
              HasSubstr("none is named, as in a file that is cut short"));
  EXPECT_THAT(
      refusal_of(folder, model_with(field(1, 1ULL << 40) + field(9, two()))),
      HasSubstr("tensor \"w\": its shape [1099511627776] needs 4398046511104 bytes, but it has 4"));
  EXPECT_THAT(refusal_of(folder, model_with(field(1, 1ULL << 40))), HasSubstr("but it has 0"));
  EXPECT_THAT(refusal_of(folder, model_with(field(1, std::string(17, '\1')))), HasSubstr("--rank"));
  std::string empty_nodes;
  for (int i = 0; i < 300'000; ++i) empty_nodes += field(1, "");
  EXPECT_THAT(refusal_of(folder, whole + field(7, empty_nodes)), HasSubstr("--header-bytes"));
  EXPECT_FALSE(fs::exists(folder / "out.hpp"));
}

TEST(OnnxFile, ValuesAreReadInEveryForm) {
  const Folder folder;
  const auto values = [&](unsigned type, const std::string& rest) {
    return graphs::read_tensor(folder.write("t.pb", field(1, 2) + field(2, type) + rest)).values;
  };
  const std::string lone_float = varint(8 * 4 + 5) + std::string("\0\0\x40\x40", 4);
  EXPECT_EQ(values(1, field(4, two()) + lone_float), (Values{2, 3}));
  EXPECT_EQ(values(1, field(9, "overridden") + field(9, two() + two())), (Values{2, 2}));
  EXPECT_EQ(values(11, field(10, std::string(12, '\0') + two())), (Values{0, 2}));
  EXPECT_EQ(values(7, field(7, varint(300)) + field(7, ~0ULL)), (Values{300, -1}));
  EXPECT_EQ(values(13, field(11, varint(1ULL << 63) + varint(0))), (Values{0x1p63, 0}));
  EXPECT_EQ(values(3, field(5, varint(~1ULL) + varint(5))), (Values{-2, 5}));
  EXPECT_EQ(values(10, field(5, varint(0x3c00) + varint(0xc000))), (Values{1, -2}));
  EXPECT_EQ(values(5, field(9, "\xff\xff\1\1")), (Values{-1, 257}));
  EXPECT_THAT(error_from([&] { values(7, field(7, "\1\1\x80")); }), HasSubstr("corrupt"));
  EXPECT_THAT(error_from([&] { values(1, field(4, two() + two() + "x")); }), HasSubstr("corrupt"));
  EXPECT_THAT(error_from([&] { values(7, field(7, "\1\1\1")); }), HasSubstr("but it has 3"));
}

TEST(OnnxFile, LinksDoNotMultiplyExternalData) {
  const Folder folder;
  std::string tensors;
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
    fs::create_hard_link(folder.write("w", two()), folder / name);
    tensors += field(5, field(2, 1) + field(8, name) + external(name));
  }
  EXPECT_THAT(refusal_of(folder, model_with(external("w")) + field(7, tensors)),
              HasSubstr("more than 8 times over"));
}

TEST(OnnxFile, AFunctionHasItsDefaults) {
  const Folder folder;
  const std::string slope = field(1, "alpha") + field(20, 1) + field(21, "slope");
  const std::string node = field(1, "a") + field(2, "c") + field(4, "LeakyRelu") + field(5, slope);
  const std::string standard = field(1, "slope") + field(20, 1) + varint(8 * 2 + 5) + two();
  const std::string function = field(1, "Leak") + field(4, "a") + field(4, "b") + field(5, "c") +
                               field(7, node) + field(11, standard);
  const std::string path =
      folder.write("a.onnx", model_with(field(9, two()), "Leak") + field(25, function));
  expect_close(outputs_of(import_graph(graphs::read_graph(path)), {-3}), {-6});
}

TEST(OnnxFile, TheNamesOfInputsAndOutputsReachEveryUser) {
  const Folder folder;
  const std::string path = folder.write("a.onnx", model_with(field(9, two())));
  const auto options = detail::parse_import_options({"y", "w"}, {"x=1"}, {});
  EXPECT_THAT(detail::convert_file(path, folder / "a.safetensors", {}, {}, options),
              testing::ContainsRegex("Output +1 +1  \"w\""));
  Model<Chain<Input<1>, Apply<Twice>, Concat<Block<>, ConstantTensor<1>>>> model;
  load(model, folder / "a.safetensors");
  save(model, folder / "b.safetensors");
  AnyPredictor any(folder / "b.safetensors");
  EXPECT_THAT(any.inputs(), testing::ElementsAre(ModelPort{"x", 0, 1}));
  EXPECT_THAT(any.outputs(), testing::ElementsAre(ModelPort{"y", 0, 1}, ModelPort{"w", 1, 1}));
  std::array<float, 2> y{};
  any({3.0F}, y);
  EXPECT_THAT(y, testing::ElementsAre(6, 2));
  detail::convert_file(folder / "b.safetensors", folder / "b.hpp");
  EXPECT_THAT(folder.read("b.hpp"), HasSubstr("Port{std::string_view(\"w\", 1), 1, 1},"));
  EXPECT_THAT(error_from([&] { detail::inspect_file(folder / "b.safetensors", {}, options); }),
              HasSubstr("are for .onnx files"));
}

TEST(OnnxFile, InspectSaysWhyAModelDoesNotConvert) {
  const Folder folder;
  EXPECT_THAT(detail::inspect_file(folder.write("a.onnx", model_with(field(9, two()), "Det"))),
              HasSubstr("It does not convert: node 1 \"y\" (Det): Kinglet has no such operator"));
}

}  // namespace
}  // namespace kinglet::test
