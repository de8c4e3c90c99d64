// Files of networks with branches, and of the other layers that version 2 adds.

#include "src/formats/safetensors/stored_model.hpp"
#include "src/training/describe_file.hpp"
#include "tests/files/common.hpp"
#include "tests/files/networks.hpp"

namespace kinglet::test {
namespace {

class BranchFiles : public InFolder {
 protected:
  template <class... Layers>
  [[nodiscard]] std::string file_of() const {
    return saved(Model<Chain<Input<2, 4>, Layers...>>(Seed{1}));
  }
  // Why a model of these layers refuses the file.
  template <class... Layers>
  [[nodiscard]] std::string misfit(const std::string& bytes) const {
    Model<Chain<Input<2, 4>, Layers...>> model;
    return refusal(model, bytes);
  }
};

TEST_F(BranchFiles, VersionTwoIsReadAndWrittenAsItWas) {
  const std::string path = fixture("version2_model");
  Model<EveryBranch> model;
  load(model, path);
  EXPECT_TRUE(saved(model) == contents(path));
  detail::write_model_file(detail::read_model_file(path), path_);
  EXPECT_TRUE(contents(path_) == contents(path));
  EXPECT_THAT(detail::describe_model_file(path),
              AllOf(HasSubstr("model, format version 2"), HasSubstr("Recall<\"early\">"),
                    testing::ContainsRegex("3.0.2.running_var +F32 +.4.")));
}

struct Stairs {
  auto operator()(auto x) const { return floor(x); }
};

TEST_F(BranchFiles, OnlyWhatVersionOneCannotHoldIsVersionTwo) {
  const auto is_version = [](const std::string& number) {
    return HasSubstr(R"("kinglet.version":")" + number + '"');
  };
  EXPECT_THAT((file_of<Conv<2, 3, Causal>, Residual<LayerNormWith<Epsilon<0.1>>>>()),
              is_version("1"));
  EXPECT_THAT((file_of<Conv<2, 3, Pad<1>, Edge>>()), is_version("2"));
  EXPECT_THAT(file_of<Residual<LayerNormWith<NoBias>>>(), is_version("2"));
  EXPECT_THAT(file_of<Residual<Block<>>>(), is_version("2"));
  EXPECT_THAT(file_of<Residual<Apply<Stairs>>>(), is_version("2"));
}

TEST_F(BranchFiles, ABranchOfOneLayerIsABlock) {
  Model<Chain<Input<2, 4>, Add<Block<Conv<2, 1>, Apply<Relu>>, Block<PRelu>>>> model;
  const std::string bytes = file_of<Add<Conv<2, 1, Relu>, PRelu>>();
  EXPECT_NO_THROW(load(model, std::span(bytes), {.refuse_guesses = true}));
  EXPECT_THAT((misfit<Add<Conv<2, 1>, Apply<Relu>, PRelu>>(bytes)),
              HasSubstr("Relu (layer 2, in an Add) where this one has Block (layer 3, in an Add)"));
}

struct Difference {
  auto operator()(auto a, auto b) const { return a - b; }
};
struct Reversed {
  auto operator()(auto a, auto b) const { return b - a; }
};

TEST_F(BranchFiles, AnotherGraphIsNamed) {
  EXPECT_THAT(
      (misfit<Combine<Reversed, PRelu, Block<>>>(file_of<Combine<Difference, PRelu, Block<>>>())),
      HasSubstr("with a functor (layer 1)"));
  EXPECT_THAT((misfit<Keep<"a">, PRelu, Keep<"b">, Recall<"a">>(
                  file_of<Keep<"a">, PRelu, Keep<"b">, Recall<"b">>())),
              HasSubstr("Recall<\"b\"> (layer 4)"));
}

TEST_F(BranchFiles, ASavedBatchNormFoldsOnlyWithTheDefaultEpsilon) {
  const Model<Chain<Input<2, 4>, Conv<2, 1>, BatchNorm>> normed(Seed{1});
  Model<Chain<Input<2, 4>, Conv<2, 1>>> folded;
  const LoadOptions options{.check_architecture = false};
  save(normed, path_);
  load(folded, path_, options);
  EXPECT_THAT(folded.predict(wave(8)),
              testing::Pointwise(testing::FloatNear(1e-6F), normed.predict(wave(8))));
  EXPECT_THAT(refusal(folded, file_of<Conv<2, 1>, BatchNormWith<Epsilon<0.1>>>(), options),
              HasSubstr("epsilon of 0.1"));
}

TEST_F(BranchFiles, ANameStaysText) {
  constexpr std::string_view name("\"}]\\\n\0\xc3\xa9", 8);
  std::ofstream(path_, std::ios::binary) << file_of<Keep<"\"}]\\\n\0\xc3\xa9">>();
  const detail::LayerSpec spec = detail::read_model_file(path_).network.layers.at(0).spec;
  EXPECT_EQ(std::get<detail::KeepSpec>(spec).name.text(), name);
  EXPECT_THAT(error_from([&] { (void)file_of<Keep<"\xff">>(); }), HasSubstr("is not UTF-8"));
}

TEST(PyTorchFiles, BranchesGoBothWays) {
  // In float, since the variance that stands for 1 in a Normalize is rounded to that.
  expect_pytorchs_outputs<EveryBranch, float>("version2_model");
  expect_pytorchs_outputs<EveryBranch, double>("torch_branches", {.refuse_guesses = true});
}

// `Unit` is a convolution with its BatchNorm, which may be folded into it.
template <template <int Channels, int Kernel, int Step> class Unit>
struct ResNet {
  template <int Channels, int Step = 1, class Shortcut = Block<>>
  using Basic =
      Block<Add<Block<Unit<Channels, 3, Step>, Apply<Relu>, Unit<Channels, 3, 1>>, Shortcut>,
            Apply<Relu>>;
  using Net = Chain<Input<1, 4, 4>, Unit<2, 3, 1>, Apply<Relu>, Basic<2>, Basic<2>,
                    Basic<3, 2, Unit<3, 1, 2>>, Basic<3>, GlobalAvgPool, Dense<2>>;
};
template <int Channels, int Kernel, int Step>
using Folded = Conv<Channels, Kernel, Stride<Step>, Pad<Kernel / 2>>;
template <int Channels, int Kernel, int Step>
using Normed = Block<Conv<Channels, Kernel, Stride<Step>, Pad<Kernel / 2>, NoBias>, BatchNorm>;

TEST_F(BranchFiles, AResNetLoadsOnceItsModulesAreListed) {
  using Net = ResNet<Normed>::Net;
  const LoadOptions listed{.layers = {"conv1", "bn1", "layer1", "layer2", "fc"}};
  expect_pytorchs_outputs<Net, double>("torch_resnet", listed);
  expect_pytorchs_outputs<ResNet<Folded>::Net, double>("torch_resnet", listed);

  Model<Net> model;
  Model<ResNet<Folded>::Net> folded;
  const std::string bytes = contents(fixture("torch_resnet"));
  EXPECT_THAT(refusal(folded, bytes), HasSubstr(".layers"));
  EXPECT_THAT(refusal(model, bytes), AllOf(HasSubstr("\"layer1.0.bn1\""), HasSubstr(".layers")));
  EXPECT_THAT(refusal(model, bytes, LoadOptions{.layers = {"conv1", "bn1", "layer2", "layer1"}}),
              HasSubstr("list them in the network's order"));
  EXPECT_THAT(refusal(model, bytes, LoadOptions{.layers = listed.layers, .epsilon = 0.01}),
              HasSubstr("make that layer BatchNormWith<Epsilon<0.01>>"));
}

template <class... Norm>
using Autoencoder =
    Chain<Input<2, 4>, Conv<4, 2, Stride<2>>, PRelu, ConvTranspose<6, 2, Groups<2>>, Norm...,
          Conv<4, 2>, PRelu, ConvTranspose<4, 1>, ConvTranspose<2, 2, Stride<2>>>;

TEST(PyTorchFiles, TransposedConvolutionsAndSharedSlopesPairByShape) {
  expect_pytorchs_outputs<Autoencoder<BatchNorm>, double>("torch_autoencoder");
  expect_pytorchs_outputs<Autoencoder<>, double>("torch_autoencoder");
}

}  // namespace
}  // namespace kinglet::test
