#pragma once

#include <kinglet/layers/apply.hpp>
#include <kinglet/layers/avg_pool.hpp>
#include <kinglet/layers/batch_norm.hpp>
#include <kinglet/layers/block.hpp>
#include <kinglet/layers/combine.hpp>
#include <kinglet/layers/concat.hpp>
#include <kinglet/layers/constant_tensor.hpp>
#include <kinglet/layers/conv.hpp>
#include <kinglet/layers/conv_transpose.hpp>
#include <kinglet/layers/custom.hpp>
#include <kinglet/layers/dense.hpp>
#include <kinglet/layers/dropout.hpp>
#include <kinglet/layers/flatten.hpp>
#include <kinglet/layers/input.hpp>
#include <kinglet/layers/keep.hpp>
#include <kinglet/layers/layer_norm.hpp>
#include <kinglet/layers/max_pool.hpp>
#include <kinglet/layers/normalize.hpp>
#include <kinglet/layers/padding.hpp>
#include <kinglet/layers/prelu.hpp>
#include <kinglet/layers/recurrent.hpp>
#include <kinglet/layers/reduce.hpp>
#include <kinglet/layers/reshape.hpp>
#include <kinglet/layers/residual.hpp>
#include <kinglet/layers/slice.hpp>
#include <kinglet/layers/softmax.hpp>
#include <kinglet/layers/upsample.hpp>
#include <variant>

namespace kinglet::detail {

// Every kind of layer. New ones go last: files of version 1 hold those up to CustomSpec.
using LayerSpec = std::variant<DenseSpec, ConvSpec, MaxPoolSpec, AvgPoolSpec, GlobalAvgPoolSpec,
                               FlattenSpec, ReshapeSpec, PermuteSpec, ApplySpec, DropoutSpec,
                               SoftmaxSpec, LayerNormSpec, NormalizeSpec, ResidualSpec, CustomSpec,
                               BlockSpec, AddSpec, MultiplySpec, CombineSpec, ConcatSpec, SliceSpec,
                               KeepSpec, RecallSpec, BatchNormSpec, ConvTransposeSpec, UpsampleSpec,
                               PReluSpec, PaddingSpec, ReduceSpec, LstmSpec, GruSpec, ConstantSpec>;

}  // namespace kinglet::detail
