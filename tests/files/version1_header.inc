// Written by `kinglet convert`. It needs Kinglet's headers, and nothing to link.
#pragma once

#include <array>
#include <bit>
#include <initializer_list>
#include <kinglet/embed.hpp>
#include <span>
#include <string_view>

namespace version1 {

namespace kl = ::kinglet;

struct Activation1 {
  auto operator()(auto x) const {
    const auto v1 = 1.702 * x;
    const auto v2 = sigmoid(v1);
    const auto v3 = x * v2;
    return v3;
  }
};

using Net = kl::Chain<
    kl::Input<6, 6, 2>,
    kl::Permute<2, 0, 1>,
    kl::Normalize,
    kl::Conv<4, kl::Size{3, 2}, kl::Relu, kl::Stride<kl::Size{1, 2}>, kl::Pad<1>, kl::Groups<2>, kl::NoBias>,
    kl::MaxPool<2, kl::Stride<1>, kl::Dilation<2>>,
    kl::AvgPool<2, kl::Pad<1>, kl::CeilMode, kl::ExcludePad>,
    kl::LayerNorm,
    kl::Reshape<4, -1>,
    kl::Conv<3, 2, Activation1, kl::Dilation<2>>,
    kl::Softmax,
    kl::GlobalAvgPool,
    kl::Residual<
        kl::Dense<3, kl::LeakyRelu<0.2>>,
        kl::Residual<
            kl::LayerNormWithEpsilon<0.01>,
            kl::Apply<kl::Gelu>>,
        kl::Normalize>,
    kl::Residual<
        kl::Dense<3, kl::NoBias>>,
    kl::Dropout<0.25>,
    kl::Flatten,
    kl::Dense<2>,
    kl::LogSoftmax>;

/// Net without a final Softmax or LogSoftmax, for further training.
using Logits = kl::Chain<
    kl::Input<6, 6, 2>,
    kl::Permute<2, 0, 1>,
    kl::Normalize,
    kl::Conv<4, kl::Size{3, 2}, kl::Relu, kl::Stride<kl::Size{1, 2}>, kl::Pad<1>, kl::Groups<2>, kl::NoBias>,
    kl::MaxPool<2, kl::Stride<1>, kl::Dilation<2>>,
    kl::AvgPool<2, kl::Pad<1>, kl::CeilMode, kl::ExcludePad>,
    kl::LayerNorm,
    kl::Reshape<4, -1>,
    kl::Conv<3, 2, Activation1, kl::Dilation<2>>,
    kl::Softmax,
    kl::GlobalAvgPool,
    kl::Residual<
        kl::Dense<3, kl::LeakyRelu<0.2>>,
        kl::Residual<
            kl::LayerNormWithEpsilon<0.01>,
            kl::Apply<kl::Gelu>>,
        kl::Normalize>,
    kl::Residual<
        kl::Dense<3, kl::NoBias>>,
    kl::Dropout<0.25>,
    kl::Flatten,
    kl::Dense<2>>;

/// The parameters, then each Normalize's means, scales and shifts.
inline constexpr std::array<float, 149> weights = {
    0.63910675f, 0.7427864f, 0.088511094f, -0.5854849f, -0.1049214f, -0.44870466f,
    -0.12512513f, 0.8702738f, 0.20486142f, 0.16942789f, -0.22510305f, 0.00029838085f,
    -0.30024028f, 0.218032f, 0.5098881f, -0.27029088f, -0.35241422f, -0.55375576f,
    0.2748746f, 0.25576025f, 0.632802f, -0.21704344f, -0.56209046f, -0.5634471f,
    0.8061092f, 1.2830539f, 1.4997602f, 1.2569892f, 0.7779437f, 0.5030557f,
    0.685056f, 1.1566144f, 1.4841822f, 1.3665951f, 0.9119622f, 0.5382708f,
    0.58909106f, 1.0176991f, 1.4300346f, 1.4469984f, 1.0529938f, 0.6102669f,
    0.52585894f, 0.877374f, 1.3416308f, 1.4917939f, 1.1898038f, 0.71330905f,
    -0.49960342f, -0.25318283f, 0.2260129f, 0.4974134f, 0.31149432f, -0.1608112f,
    -0.48526764f, -0.36357126f, 0.09239087f, 0.46340925f, 0.4083713f, -0.022121338f,
    -0.4322757f, -0.4449978f, -0.048590954f, 0.3924902f, 0.47271767f, 0.118330695f,
    -0.34484896f, -0.4909761f, -0.18570206f, 0.29030558f, 0.49940762f, 0.24935658f,
    -0.4757483f, -0.50472313f, -0.22894555f, 0.08218285f, 0.55799717f, 0.54707694f,
    -0.06958674f, -0.41937324f, -0.2716213f, -0.003084762f, 0.1832662f, 0.6805562f,
    0.09501283f, -0.60823184f, -0.74020064f, -0.3820663f, 0.11391787f, 0.1678575f,
    0.443384f, -0.2864014f, -0.8275761f, -0.12952243f, 0.26818618f, 0.61184186f,
    0.43615043f, -0.50170594f, -0.7974434f, -0.6069967f, -0.35221615f, 0.60127145f,
    0.32499003f, -0.23421809f, -0.8084044f, -0.70296913f, -0.27261674f, 0.14152771f,
    0.17699778f, -0.41711155f, -0.18772335f, 0.51077485f, 0.82254493f, 1.2974664f,
    0.49889863f, 0.24164578f, -0.23777509f, 0.018433928f, 0.17659041f, -0.3949149f,
    -0.0017253458f, 0.48151308f, 0.048097573f, -0.4138661f, 0.01947108f, 0.4877553f,
    0.5111552f, 0.39657345f, -0.15544218f, -0.7786512f, -0.6159421f, 0.31205672f,
    -0.07874486f, 0.09247711f, 0.30868927f, 0.50851375f, 0.6624213f, 0.6621956f,
    0.0f, 0.0f, 0.6694873f, -0.14373036f, -0.26424626f, 8.800092f,
    11.844967f, 54.35212f, 0.0f, 0.0f, 0.0f,
};

// Files that are built for different instruction sets each keep their own copy.
inline namespace KINGLET_EMBED_ARCHITECTURE {

using Workspace = kl::embed::Workspace<Net, float>;

/// Writes the outputs of the samples in `x` to `y`, and returns false if their sizes do not fit.
template <class X = std::initializer_list<float>, class Y>
bool predict(const X& x, Y&& y) noexcept {
  return kl::embed::predict<Net>(weights, x, y);
}

/// The same in the caller's memory, rather than on the stack.
template <class X = std::initializer_list<float>, class Y>
bool predict(const X& x, Y&& y, Workspace& workspace) noexcept {
  return kl::embed::predict<Net>(weights, x, y, workspace);
}

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace version1
