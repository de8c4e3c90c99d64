#pragma once

#include <array>
#include <cstdint>
#include <kinglet/detail/embed/kernels.hpp>
#include <kinglet/detail/network_description.hpp>
#include <type_traits>

// Each built-in layer as a call of its kernel, with every size a constant.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

template <class T>
struct Operands {
  const T* parameters;  // the layer's own, as are the fixed values
  const T* fixed;
  const T* x;
  T* y;
  T* scratch;
};

// What a layer is like, unless it says otherwise.
struct UsualLayer {
  static constexpr bool writes = true;  // to y; or else it leaves its values where they are
  static constexpr bool can_rectify = false;
  static constexpr int fixed_count = 0;
  static constexpr std::int64_t scratch = 0;
};

// `Place` has the layer's `spec`, `input` and `output`, and says whether a Relu follows it.
template <class L, class Spec, class Place>
struct LayerKernel : UsualLayer {
  static_assert(!std::is_same_v<Spec, CustomSpec>,
                "kinglet::embed cannot run a Custom layer; use kinglet::Predictor");
  static_assert(std::is_same_v<Spec, CustomSpec> || std::is_same_v<Spec, FlattenSpec> ||
                    std::is_same_v<Spec, ReshapeSpec> || std::is_same_v<Spec, ApplySpec> ||
                    std::is_same_v<Spec, DropoutSpec>,
                "kinglet::embed has no kernel for this layer");
  static constexpr bool writes = false;
};

constexpr single::Planes planes_of(Shape shape) {
  return {shape[0], static_cast<int>(shape.size() / shape[0])};
}

template <class L, class Place>
struct LayerKernel<L, DenseSpec, Place> : UsualLayer {
  static constexpr bool can_rectify = true;

  static void run(Operands<typename L::Real> on) {
    constexpr single::DenseStep step{Place::input[0], Place::spec.outputs, Place::spec.has_bias,
                                     Place::has_relu ? single::Fused::relu : single::Fused::none};
    dense_by_rows<L, step.rows()>(step, on.parameters, on.x, on.y);
  }
};

template <class L, class Place>
struct LayerKernel<L, ConvSpec, Place> : UsualLayer {
  static constexpr Sliding sliding = Place::spec.sliding;
  static constexpr single::ConvStep step =
      single::plan_conv({image_of(Place::input),
                         sliding.pad_before.on(Place::input.rank, 0),
                         {static_cast<int>(sliding.vertical(Place::input).padded()),
                          static_cast<int>(sliding.horizontal(Place::input).padded())},
                         image_of(Place::output),
                         sliding.window(Place::input.rank),
                         Place::spec.groups,
                         Place::spec.has_bias},
                        L::lanes, false, Place::has_relu);
  static constexpr auto terms = [] {
    std::array<int, 2 * static_cast<std::size_t>(step.shape.fan_in())> offsets{};
    single::write_terms(step, L::lanes, offsets.data());
    return offsets;
  }();
  static constexpr bool can_rectify = true;
  static constexpr std::int64_t scratch = step.scratch;

  static void run(Operands<typename L::Real> on) {
    constexpr single::ConvBlock block = single::conv_blocks[step.block];
    if constexpr (step.is_staged) stage_input<L>(step, on.x, on.scratch);
    conv_by_positions<L, block.rows, block.vectors>(
        step, terms.data(), on.parameters, step.is_staged ? on.scratch : on.x, on.y, on.scratch);
  }
};

template <class L, class Place, bool Averages, bool CountsPadding>
struct PoolKernel : UsualLayer {
  static constexpr Sliding sliding = Place::spec.sliding;
  static constexpr int rank = Place::input.rank;
  static constexpr single::PoolStep step = single::plan_pool(
      {image_of(Place::input), image_of(Place::output), sliding.window(rank),
       sliding.pad_before.on(rank, 0), sliding.pad_after.on(rank, 0), CountsPadding});
  static constexpr std::int64_t scratch = step.scratch;

  static void run(Operands<typename L::Real> on) {
    pool<L, Averages>(step, on.x, on.y, on.scratch);
  }
};

template <class L, class Place>
struct LayerKernel<L, MaxPoolSpec, Place> : PoolKernel<L, Place, false, true> {};

template <class L, class Place>
struct LayerKernel<L, AvgPoolSpec, Place> : PoolKernel<L, Place, true, Place::spec.counts_padding> {
};

template <class L, class Place>
struct LayerKernel<L, GlobalAvgPoolSpec, Place> : UsualLayer {
  static constexpr single::Planes planes = planes_of(Place::input);
  static void run(Operands<typename L::Real> on) { average_planes<L>(planes, on.x, on.y); }
};

template <class L, class Place>
struct LayerKernel<L, PermuteSpec, Place> : UsualLayer {
  static constexpr single::PermuteStep step = single::plan_permute(Place::input, Place::spec.axes);
  static void run(Operands<typename L::Real> on) { permute<L>(step, on.x, on.y); }
};

template <class L, class Place>
struct LayerKernel<L, SoftmaxSpec, Place> : UsualLayer {
  static constexpr single::Planes planes = planes_of(Place::input);
  static void run(Operands<typename L::Real> on) {
    softmax<L>(planes, Place::spec.takes_log, on.x, on.y);
  }
};

template <class L, class Place>
struct LayerKernel<L, LayerNormSpec, Place> : UsualLayer {
  static constexpr auto size = static_cast<int>(Place::input.size());
  static constexpr auto epsilon = static_cast<typename L::Real>(Place::spec.epsilon);
  static void run(Operands<typename L::Real> on) {
    layer_norm<L>(size, epsilon, on.parameters, on.x, on.y);
  }
};

template <class L, class Place>
struct LayerKernel<L, NormalizeSpec, Place> : UsualLayer {
  static constexpr single::Planes planes = planes_of(Place::input);
  static constexpr int fixed_count = 3 * planes.channels;
  static void run(Operands<typename L::Real> on) { normalize<L>(planes, on.fixed, on.x, on.y); }
};

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
