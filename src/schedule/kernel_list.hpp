#pragma once

// The kernels as the host sees them: their arguments, and one list of their names.

#include <array>
#include <kinglet/detail/graph/graph.hpp>
#include <string_view>

#include "kernels/lanes/host.h"

namespace kinglet::detail {
#include "kernels/tile/tile.h"
namespace kernels {
#include "kernels/math/operators.h"
#include "kernels/tile/all.h"
}  // namespace kernels

#define KINGLET_KERNELS(X)      \
  X(Product)                    \
  X(PackWeights)                \
  X(ScatteredProduct)           \
  X(WeightGradient)             \
  X(TransposedWeightGradient)   \
  X(SumSplits)                  \
  X(BiasGradient)               \
  X(MaxPoolForward)             \
  X(MaxPoolBackward)            \
  X(SumWindows)                 \
  X(SumListed)                  \
  X(JoinStrips)                 \
  X(AddFeatures)                \
  X(ScaleChannels)              \
  X(LeakyRectify)               \
  X(CappedRectify)              \
  X(ScaleByBits)                \
  X(DrawDropout)                \
  X(SoftmaxForward)             \
  X(SoftmaxBackward)            \
  X(LayerNormMoments)           \
  X(LayerNormForward)           \
  X(LayerNormParameterGradient) \
  X(LayerNormMeans)             \
  X(LayerNormBackward)          \
  X(ChannelMoments)             \
  X(BatchMoments)               \
  X(BatchNormForward)           \
  X(BatchNormShares)            \
  X(BatchMean)                  \
  X(BatchNormBackward)          \
  X(SpreadParameters)           \
  X(ClearGradient)              \
  X(ToPoints)                   \
  X(FromPoints)                 \
  X(FiltersToPoints)            \
  X(FiltersFromPoints)          \
  X(ScanForward)                \
  X(ScanBackward)               \
  X(Copy)                       \
  X(Gather)                     \
  X(CrossEntropyTerms)          \
  X(SumLoss)                    \
  X(ScaleGradient)              \
  X(SquaredError)

#define KINGLET_ENUMERATOR(name) name,
enum class KernelId { KINGLET_KERNELS(KINGLET_ENUMERATOR) };
#undef KINGLET_ENUMERATOR

#define KINGLET_NAME(name) std::string_view(#name),
inline constexpr std::array kernel_names{KINGLET_KERNELS(KINGLET_NAME)};
inline constexpr std::array epilogue_names{KINGLET_EPILOGUES(KINGLET_NAME)};
#undef KINGLET_NAME

#define KINGLET_ID_OF(name) \
  constexpr KernelId id_of(const kernels::name& /*kernel*/) { return KernelId::name; }
KINGLET_KERNELS(KINGLET_ID_OF)
#undef KINGLET_ID_OF

}  // namespace kinglet::detail
