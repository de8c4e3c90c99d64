#pragma once

#include <cstdint>
#include <kinglet/detail/graph/list.hpp>
#include <kinglet/detail/graph/primitives.hpp>
#include <kinglet/detail/graph/training_primitives.hpp>
#include <utility>
#include <variant>

namespace kinglet::detail {

using Primitive =
    std::variant<op::Linear, op::LinearTranspose, op::Map, op::Sum, op::Move, op::Concat,
                 op::Parameters, op::WindowMax, op::WindowSum, op::RandomMask, op::ScaleByBits,
                 op::ScaleChannels, op::Softmax, op::LayerNorm, op::BatchNorm, op::Host, op::Copy,
                 op::Detach, op::Constants, op::RandomFractions, op::LeakyRectify,
                 op::CappedRectify, op::WeightSum, op::BatchSum, op::ZeroGradient, op::Halo,
                 op::JoinStrips, op::WindowMaxGradient, op::SoftmaxGradient, op::LayerNormGradient,
                 op::LayerNormSum, op::BatchNormShares, op::BatchNormGradient, op::HostGradient,
                 op::CrossEntropyTerms, op::SumLoss, op::ScaleGradient, op::SquaredError,
                 op::WinogradInput, op::WinogradOutput, op::WinogradSum, op::Scan, op::ScanGradient,
                 op::ScanInputGradient, op::ScanWeightSum>;

// Numbers, or bits, that each sample has. One operation writes them, once.
struct Value {
  int size = 0;
  bool is_mask = false;
  // It is stored as this many planes, each followed by a gap.
  int planes = 1;
  int gap = 0;
  ValueId gradient_of = -1;

  [[nodiscard]] constexpr std::int64_t extent() const { return size + std::int64_t{planes} * gap; }
};

// What is done to a result while it is still in a register: see kernels/tile/epilogue.h.
#define KINGLET_EPILOGUES(X) \
  X(Plain) X(Rectify) X(RectifyGate) X(TanhGate) X(SigmoidGate) X(StoredGate)
#define KINGLET_ENUMERATOR(name) name,
enum class EpilogueId { KINGLET_EPILOGUES(KINGLET_ENUMERATOR) };
#undef KINGLET_ENUMERATOR

enum class Pass { forward, loss, input_gradient, parameter_gradient };

struct Operation {
  Primitive primitive;
  List<ValueId> inputs = {};
  List<ValueId> outputs = {};
  int layer = 0;  // counted from 1; 0 for the loss
  Pass pass = Pass::forward;
  // On the first output. Rectify's mask is the last output, and a gate's factor the last input.
  EpilogueId epilogue = EpilogueId::Plain;
  bool accumulates = false;  // to a gradient that others write too, even in a batch's first tile

  // Null if it is of another kind.
  template <class Kind>
  [[nodiscard]] constexpr const Kind* as() const {
    return is<Kind>() ? &std::get<Kind>(primitive) : nullptr;
  }
  template <class... Kinds>
  [[nodiscard]] constexpr bool is() const {
    return (std::holds_alternative<Kinds>(primitive) || ...);
  }
  // It writes to the gradient buffer, whether or not its outputs are read.
  [[nodiscard]] constexpr bool has_effect() const {
    return pass == Pass::parameter_gradient ||
           (is<op::BatchNorm>() && as<op::BatchNorm>()->uses_batch);
  }
};

// Operations in an order in which they can run. A `Function` is a traced Expression in the library,
// and compiled code in kinglet::embed.
template <class Function>
struct BasicGraph {
  List<Value> values;
  List<Operation> operations;
  List<Function> functions;
  List<double> constants;

  // The caller writes the first three and reads the rest. -1 stands for one that is not there.
  ValueId input = -1;
  ValueId targets = -1;  // or a label; without a loss, the gradient of the output
  ValueId sample_weight = -1;
  ValueId output = -1;
  ValueId input_gradient = -1;
  ValueId totals = -1;  // of the loss, and of correct predictions
  // Of those two, and of their gradients and the targets, if they are not whole.
  Strips input_strips;
  Strips output_strips;

  [[nodiscard]] constexpr List<ValueId> given() const {
    return present({input, targets, sample_weight});
  }
  [[nodiscard]] constexpr List<ValueId> results() const {
    return present({output, input_gradient, totals});
  }

  // For each value, how often an operation or the caller reads it.
  [[nodiscard]] constexpr List<int> read_counts() const {
    auto counts = List<int>::filled(values.size(), 0);
    for (const ValueId value : results()) ++counts[value];
    for (const Operation& operation : operations) {
      for (const ValueId value : operation.inputs) ++counts[value];
    }
    return counts;
  }

  // For each value, the operation that writes it, or -1.
  [[nodiscard]] constexpr List<int> writers() const {
    auto indices = List<int>::filled(values.size(), -1);
    for (int index = 0; index < operations.size(); ++index) {
      for (const ValueId value : operations[index].outputs) indices[value] = index;
    }
    return indices;
  }

  // Drops the operations that no result and no effect needs.
  constexpr void prune() {
    List<int> reads = read_counts();
    auto is_needed = List<bool>::filled(operations.size(), true);
    for (int index = operations.size() - 1; index >= 0; --index) {
      const Operation& operation = operations[index];
      is_needed[index] = operation.has_effect();
      for (const ValueId value : operation.outputs) is_needed[index] |= reads[value] > 0;
      if (is_needed[index]) continue;
      for (const ValueId value : operation.inputs) --reads[value];
    }
    int kept = 0;
    for (int index = 0; Operation & operation : operations) {
      if (!is_needed[index++]) continue;
      if (++kept < index) operations[kept - 1] = std::move(operation);
    }
    while (operations.size() > kept) operations.erase(operations.size() - 1);
  }

 private:
  static constexpr List<ValueId> present(std::initializer_list<ValueId> candidates) {
    List<ValueId> list;
    for (const ValueId value : candidates) {
      if (value >= 0) list.push_back(value);
    }
    return list;
  }
};

}  // namespace kinglet::detail
