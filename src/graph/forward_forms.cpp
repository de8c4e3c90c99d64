// Rewrites of the forward pass, which choose what kernels will run it.

#include <algorithm>
#include <kinglet/activations.hpp>

#include "src/expression/known_activations.hpp"
#include "src/graph/scan_frames.hpp"
#include "src/graph/too_large.hpp"
#include "src/graph/transforms.hpp"

namespace kinglet::detail {
namespace {

// Null unless the operation is a function of one value.
const Expression* activation_of(const Graph& graph, const Operation& operation) {
  const auto* map = operation.as<op::Map>();
  return map != nullptr && operation.inputs.size() == 1 ? &graph.functions[map->function] : nullptr;
}

bool is_relu(const Graph& graph, const Operation& operation) {
  const Expression* function = activation_of(graph, operation);
  return function != nullptr && computes<Relu>(*function);
}

// Returns whether the activation now has a kernel that stores one bit of each derivative.
bool choose_masked_kernel(const Expression& function, Operation& operation) {
  if (computes<Relu>(function)) {
    operation.primitive = op::Copy{};
    operation.epilogue = EpilogueId::Rectify;
  } else if (computes<Relu6>(function)) {
    operation.primitive = op::CappedRectify{6};
  } else if (const auto slope = leaky_slope(function)) {
    operation.primitive = op::LeakyRectify{*slope};
  }
  return !operation.is<op::Map>();
}

}  // namespace

// As kernels/tile/pool.h stores them: a word for each tap, or 16 for each digit of a tap's number.
Value winners_of(const Pooling& pooling) {
  constexpr int base = 16;
  const int taps =
      fit_int(capped_product({pooling.window.kernel.height, pooling.window.kernel.width}),
              "or more taps in a window");
  int words = std::min(taps, base);
  for (int rest = (taps - 1) / base; rest > 0; rest /= base) words += base;
  return {fit_int(1LL * pooling.output.size() * words, "masks for one pool"), true};
}

void use_batch_statistics(Graph& graph, FrozenRuns frozen) {
  for (Operation& operation : graph.operations) {
    if (auto* norm = std::get_if<op::BatchNorm>(&operation.primitive)) {
      norm->uses_batch = !is_frozen(frozen, {norm->parameters, 2 * norm->planes.channels});
    }
  }
}

void pool_before_relu(Graph& graph) {
  const List<int> reads = graph.read_counts();
  for (int index = 0; index + 1 < graph.operations.size(); ++index) {
    Operation& first = graph.operations[index];
    Operation& second = graph.operations[index + 1];
    const ValueId between = first.outputs[0];
    if (!second.is<op::WindowMax>() || second.inputs[0] != between || reads[between] > 1 ||
        second.outputs.size() > 1 || !is_relu(graph, first)) {
      continue;
    }
    std::swap(first.primitive, second.primitive);
    std::swap(first.layer, second.layer);
    graph.values[between] = graph.values[second.outputs[0]];
  }
}

void add_saved_values(Graph& graph) {
  for (Operation& operation : graph.operations) {
    const auto save = [&](Value value) {
      operation.outputs.push_back(graph.values.push_back(value));
    };
    if (const Expression* function = activation_of(graph, operation)) {
      Value mask = graph.values[operation.outputs[0]];
      mask.is_mask = true;
      if (choose_masked_kernel(*function, operation)) save(mask);
    } else if (const auto* pool = operation.as<op::WindowMax>()) {
      if (operation.outputs.size() == 1) save(winners_of(pool->pooling));
    } else if (const auto* layer_norm = operation.as<op::LayerNorm>()) {
      save({fit_int(2LL * layer_norm->rows, "moments")});
    } else if (const auto* batch_norm = operation.as<op::BatchNorm>()) {
      save({2 * batch_norm->planes.channels});
    } else if (const auto* scan = operation.as<op::Scan>()) {
      // One frame of each, until reverse mode wants them all.
      save({gate_frame(*scan)});
      save({state_frame(*scan)});
    }
  }
}

}  // namespace kinglet::detail
