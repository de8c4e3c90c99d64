#include <gmock/gmock.h>

#include <kinglet/summary.hpp>

#include "src/cli/convert/convert.hpp"
#include "src/cli/convert/import_options.hpp"
#include "src/formats/header/header.hpp"
#include "src/formats/onnx/graph.hpp"
#include "tests/convert/every_layer.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::StoredModel;
using testing::HasSubstr;

StoredModel round_trip(const StoredModel& model) {
  return detail::onnx_graph::import_graph(detail::onnx_graph::export_graph(model));
}

TEST(RoundTrip, KeepsEveryLayerAndWeight) {
  const StoredModel model = everything_model();
  const StoredModel back = round_trip(model);
  EXPECT_EQ(back.values, model.values);
  EXPECT_EQ(back.classes, model.classes);
  const Values inputs = scattered(2 * Everything::input_size);
  expect_close(outputs_of(back, inputs), outputs_of(model, inputs));
}

TEST(RoundTrip, KeepsTheResultsOfEveryPairOfLayers) {
  std::vector<detail::LayerDescription> layers = every_kind_of_layer();
  std::erase_if(layers, [](const auto& layer) {
    return std::holds_alternative<detail::CustomSpec>(layer.spec);
  });
  const Values inputs = scattered(16, 1);
  int pairs = 0;
  for (const auto& first : layers) {
    const detail::Shape middle = detail::make_plan({{4, 4}, {first}}).output_shape;
    for (const auto& second : layers) {
      if (middle != detail::Shape{4, 4} && !second.body.empty()) continue;
      if (std::visit([&](const auto& spec) { return spec.infer(middle).refused; }, second.spec))
        continue;
      const StoredModel model = with_weights({{4, 4}, {first, second}}, ++pairs % 2 == 0);
      SCOPED_TRACE(detail::summary_of(model.network));
      const StoredModel back = round_trip(model);
      EXPECT_EQ(back.is_double, model.is_double);
      expect_close(outputs_of(back, inputs), outputs_of(model, inputs),
                   model.is_double ? 1e-12 : 1e-5);
    }
  }
  EXPECT_GT(pairs, 600);
}

template <class... Activations>
void expect_kept() {
  using Net = Chain<Input<2>, Dense<2, Activations>...>;
  for (const bool is_double : {false, true}) {
    const StoredModel model = with_weights(detail::describe<Net>(), is_double);
    EXPECT_EQ(detail::summary_of(round_trip(model).network), detail::summary_of(model.network));
  }
}

TEST(RoundTrip, KeepsEveryBuiltInActivation) {
  expect_kept<Relu, LeakyRelu<>, LeakyRelu<0.3>, Relu6, Tanh, Sigmoid, Elu, Gelu, GeluTanh, Silu,
              Softplus, Sin, Exp, Pow<3>, Pow<-2>, Pow<2.5>>();
}

TEST(Convert, GoesByExtension) {
  const Folder folder;
  write_model_file(everything_model(), folder / "a.safetensors");
  EXPECT_THAT(detail::convert_file(folder / "a.safetensors", folder / "b.SafeTensors"),
              HasSubstr("Conv<6, 2>"));
  EXPECT_EQ(folder.read("b.SafeTensors"), folder.read("a.safetensors"));
  detail::convert_file(folder / "a.safetensors", folder / "my-net.v2.hpp");
  EXPECT_THAT(folder.read("my-net.v2.hpp"), HasSubstr("\nnamespace my_net_v2 {\n"));
  EXPECT_THAT(error_from([&] { detail::convert_file(folder / "a.safetensors", folder / "a.txt"); }),
              HasSubstr("must end in"));
  EXPECT_THAT(error_from([&] { detail::convert_file(folder / "my-net.v2.hpp", folder / "a.hpp"); }),
              HasSubstr("must end in"));
  for (const char* name : {"", "2nd", "_hidden", "class", "std"}) {
    EXPECT_THAT(error_from([&] { detail::namespace_for(name); }), HasSubstr("namespace"));
  }
  for (const char* name : {"sin", "sinf", "time", "index", "gamma", "signal", "EOF", "size_t"}) {
    EXPECT_THAT(error_from([&] { detail::namespace_for(name); }), HasSubstr("the C library"));
  }
  for (const char* name : {"sine", "sin_net", "f", "model", "policy"}) {
    EXPECT_EQ(detail::namespace_for(name), name);
  }
}

TEST(Convert, NamesOtherFormatsAndTheWayToOnnx) {
  const Folder folder;
  const auto refusal = [&](const std::string& name, const std::string& bytes) {
    const std::string path = folder.write(name, bytes);
    const std::string message = error_from([&] { detail::inspect_file(path); });
    EXPECT_EQ(error_from([&] { detail::convert_file(path, folder / "a.hpp"); }), message);
    return message;
  };
  EXPECT_THAT(refusal("a.tflite", ""), testing::ContainsRegex("TensorFlow Lite.*tf2onnx"));
  EXPECT_THAT(refusal("a.onnx", "....TFL3"), HasSubstr("TensorFlow Lite"));
  EXPECT_THAT(refusal("a.PT", "PK\3\4"),
              testing::ContainsRegex("a PyTorch file.*torch.onnx.export"));
}

TEST(Convert, ReadsShapesAndValuesStrictly) {
  const auto options = detail::parse_import_options({}, {"a=b=1x576"}, {"sr=16000", "m=-1,0.5"});
  EXPECT_THAT(options.shapes.at("a=b"), testing::ElementsAre(1, 576));
  EXPECT_EQ(options.fixed.at("m"), (Values{-1, 0.5}));
  for (const char* shape : {"x", "x=", "x=1x", "x=0x2", "x=1,2", "x=1.5", "x=99999999999"}) {
    EXPECT_THAT(error_from([&] { detail::parse_import_options({}, {shape}, {}); }),
                HasSubstr("--shape takes"));
  }
  for (const char* value : {"x=", "x=1,", "x=one", "x=nan"}) {
    EXPECT_THAT(error_from([&] { detail::parse_import_options({}, {}, {value}); }),
                HasSubstr("--fix takes"));
  }
  EXPECT_THAT(error_from([] { detail::parse_import_options({}, {}, {"x=1", "x=2"}); }),
              HasSubstr("twice"));
}

TEST(Convert, ReplacesItsOutputWholeOrNotAtAll) {
  const Folder folder;
  write_model_file(everything_model(), folder / "good.safetensors");
  folder.write("bad.safetensors", folder.read("good.safetensors").substr(0, 100));
  for (const std::string name : {"out.hpp", "out.safetensors"}) {
    // A second name for the old file shows whether anything was written into it.
    std::filesystem::create_hard_link(folder.write(name, "old"), folder / ("old-" + name));
    EXPECT_THAT(
        error_from([&] { detail::convert_file(folder / "bad.safetensors", folder / name); }),
        HasSubstr("bad.safetensors"));
    EXPECT_EQ(folder.read(name), "old");
    detail::convert_file(folder / "good.safetensors", folder / name);
    EXPECT_GT(folder.read(name).size(), 1000U);
    EXPECT_EQ(folder.read("old-" + name), "old");
  }
}

TEST(Convert, KeepsAnActivationInItsBranch) {
  const detail::LayerDescription branch{PRelu::spec, detail::trace_activation(Tanh{})};
  const StoredModel model = with_weights({{2}, {{detail::AddSpec{}, {}, {branch}}}});
  EXPECT_THAT(detail::header_text(model, "net"),
              testing::ContainsRegex(
                  "kl::Add<[ \n]*kl::Block<[ \n]*kl::PRelu,[ \n]*kl::Apply<kl::Tanh>>>"));
}

TEST(Convert, RefusesAUsersOwnLayerByName) {
  for (const auto& layer : every_kind_of_layer()) {
    const auto* custom = std::get_if<detail::CustomSpec>(&layer.spec);
    if (custom == nullptr) continue;
    const Folder folder;
    write_model_file(with_weights({{4, 4}, {layer}}), folder / "own.safetensors");
    EXPECT_THAT(
        error_from([&] { detail::convert_file(folder / "own.safetensors", folder / "own.hpp"); }),
        HasSubstr(std::string(custom->code.name)));
    return;
  }
  FAIL() << "the list has no Custom layer";
}

// The file was converted from position = Floor(speed) and next = Concat(state, [0.5, -2]).
TEST(RoundTrip, NamedPartsAndConstantsAreReadAndWrittenAsTheyWere) {
  const std::string path = KINGLET_TESTS_DIR "/convert/version2_ports.safetensors";
  const detail::StoredModel model = detail::read_model_file(path);
  EXPECT_EQ(model.ports.inputs, (std::vector<ModelPort>{{"speed", 0, 1}, {"state", 1, 2}}));
  EXPECT_EQ(model.ports.outputs, (std::vector<ModelPort>{{"position", 0, 1}, {"next", 1, 4}}));
  expect_close(outputs_of(model, {-1.5, 3, 4}), {-2, 3, 4, 0.5, -2});
  const Folder folder;
  write_model_file(model, folder / "again.safetensors");
  std::filesystem::copy_file(path, folder / "first.safetensors");
  EXPECT_TRUE(folder.read("again.safetensors") == folder.read("first.safetensors"));
}

}  // namespace
}  // namespace kinglet::test
