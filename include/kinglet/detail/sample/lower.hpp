#pragma once

#include <cstdlib>
#include <kinglet/detail/graph/graph.hpp>
#include <kinglet/detail/sample/bypass_dropout.hpp>
#include <kinglet/detail/sample/choices.hpp>
#include <kinglet/detail/sample/frame_calls.hpp>
#include <kinglet/detail/sample/framing.hpp>
#include <kinglet/detail/sample/placement.hpp>
#include <kinglet/detail/sample/steps.hpp>
#include <utility>

// The one way from a forward graph to the steps for one sample, or for a stream.
namespace kinglet::detail::sample {

template <class Function>
class Lowering {
 public:
  // Says which activation a function is, of those that kernels have built in.
  using Recognizer = Fused (*)(const Function& function);

  // For a stream, the graph and `pasts` are a Framing's.
  constexpr Lowering(const BasicGraph<Function>& graph, Target target, Recognizer recognize,
                     List<Past> pasts = {})
      : graph_(graph),
        pasts_(std::move(pasts)),
        target_(target),
        recognize_(recognize),
        only_readers_(List<int>::filled(graph.values.size(), unread)),
        needs_step_(List<bool>::filled(graph.operations.size(), false)) {
    only_readers_[graph.output] = several;
    // Going backwards prunes on the way, in far fewer steps of the compiler's than prune() takes.
    for (int index = graph.operations.size() - 1; index >= 0; --index) {
      const Operation& operation = graph.operations[index];
      if (only_readers_[operation.outputs[0]] == unread) continue;
      needs_step_[index] = true;
      for (const ValueId value : operation.inputs) {
        int& reader = only_readers_[value];
        reader = reader == unread ? index : several;
      }
    }
  }

  constexpr Steps finish() && {
    steps_.list.reserve(graph_.operations.size() + 2);
    steps_.sources.reserve(graph_.operations.size() + 2);
    if (target_.streams) buffered(graph_.input);
    for (int index = 0; const Operation& operation : graph_.operations) {
      if (target_.streams) past_ = pasts_[index];
      if (needs_step_[index++]) lower(operation);
    }
    add(callers_copy(graph_.output, false), buffered(graph_.output), {Area::output});
    place_values(steps_, graph_.values, target_.lanes, target_.streams ? target_.frames : 1);
    return std::move(steps_);
  }

 private:
  static constexpr int unread = -1;
  static constexpr int several = -2;

  [[nodiscard]] constexpr int size_of(ValueId value) const { return graph_.values[value].size; }

  // For a kernel that reads nothing past the end, which the caller's x would not allow.
  [[nodiscard]] constexpr Place exact(ValueId value) const {
    return {value == graph_.input && !has_copied_input_ ? Area::input : Area::values, value};
  }

  [[nodiscard]] constexpr Call callers_copy(ValueId value, bool is_input) const {
    if (target_.streams) return InterleaveStep{size_of(value), is_input};
    return call::Copy{size_of(value)};
  }

  constexpr Place buffered(ValueId value) {
    if (value == graph_.input && !std::exchange(has_copied_input_, true)) {
      add(callers_copy(value, true), {Area::input}, {Area::values, value});
    }
    return {Area::values, value};
  }

  constexpr void add(const Call& call, Place source, Place target) {
    steps_.list.push_back({call, steps_.sources.push_back(source), 1, target});
  }

  constexpr void add(const Call& call, const Operation& operation, bool may_overwrite = false) {
    for (const ValueId value : operation.inputs) buffered(value);
    const Place result{Area::values, operation.outputs[0]};
    steps_.list.push_back(
        {call, steps_.sources.size(), operation.inputs.size(), result, may_overwrite});
    for (const ValueId value : operation.inputs) steps_.sources.push_back({Area::values, value});
  }

  // Null unless one operation reads the value, and is of that kind.
  template <class Kind>
  [[nodiscard]] constexpr const Kind* only_reader(ValueId value) const {
    const int index = only_readers_[value];
    return index < 0 ? nullptr : graph_.operations[index].template as<Kind>();
  }

  // Leaves the only reader's work to the step that writes the value. Returns the reader's result.
  constexpr ValueId absorb_reader(ValueId value) {
    needs_step_[only_readers_[value]] = false;
    return graph_.operations[only_readers_[value]].outputs[0];
  }

  constexpr void lower_linear(const op::Linear& linear, const op::Move* padding, ValueId x,
                              ValueId y) {
    const ValueId product = y;
    const auto* norm = target_.owns_weights ? only_reader<op::BatchNorm>(y) : nullptr;
    const bool folds = norm != nullptr && norm->planes.channels == linear.output.channels;
    const LinearWeights weights = folds ? LinearWeights{linear, *norm} : LinearWeights{linear};
    if (folds) y = absorb_reader(y);

    const bool is_flat = padding == nullptr && !target_.streams && is_dense(linear, target_);
    const bool is_packed = is_flat && target_.owns_weights &&
                           !prefers_rows(linear.fan_in(), linear.output.channels, target_.lanes);
    const auto* map = only_reader<op::Map>(y);
    Fused fused = map == nullptr ? Fused::none : recognize_(graph_.functions[map->function]);
    if (fused == Fused::tanh && !is_packed) fused = Fused::none;
    if (fused != Fused::none) y = absorb_reader(y);
    if (target_.streams) return add_frame_conv(weights, fused == Fused::relu, x, product, y);

    const Place source = is_packed ? exact(x) : buffered(x);
    if (is_flat) {
      const DenseStep step{linear.fan_in(), linear.output.channels, weights.has_bias(), fused};
      add(call::Dense{weights, step, is_packed}, source, {Area::values, y});
    } else {
      add(call::Conv{weights, conv_shape(weights, padding), fused == Fused::relu}, source,
          {Area::values, y});
    }
  }

  // It takes in a Sum with a value that was written before its own `product`.
  constexpr void add_frame_conv(const LinearWeights& weights, bool rectifies, ValueId x,
                                ValueId product, ValueId y) {
    Operation operands{{}, {x}, {y}};
    if (only_reader<op::Sum>(y) != nullptr) {
      const List<ValueId>& terms = graph_.operations[only_readers_[y]].inputs;
      const ValueId other = terms[terms[0] == y ? 1 : 0];
      if (other < product) operands = {{}, {x, other}, {absorb_reader(y)}};
    }
    add(frame_conv(steps_, weights, past_, rectifies, operands.inputs.size() > 1), operands);
  }

  constexpr void lower_pool(const Pooling& pool, Pooled kind, const Operation& operation) {
    add(target_.streams ? frame_pool(steps_, pool, kind, past_) : pool_call(pool, kind, target_),
        operation);
  }

  // Without weights of its own, a stream keeps the packed ones behind the state.
  constexpr void lower_scan(const op::Scan& scan, const Operation& operation) {
    const ScanStep step{scan, steps_.state_size};
    if (target_.streams) {
      steps_.state_size +=
          step.state_size() + (target_.owns_weights ? 0 : step.packed_size(target_.lanes));
    }
    add(step, operation);
  }

  constexpr void lower_move(const op::Move& move, const Operation& operation) {
    const ValueId y = operation.outputs[0];
    const auto* linear = target_.streams ? nullptr : only_reader<op::Linear>(y);
    if (linear == nullptr || !is_padding_for(move, *linear)) return add(plan_move(move), operation);
    lower_linear(*linear, &move, operation.inputs[0], absorb_reader(y));
  }

  constexpr void lower_concat(const Operation& operation) {
    for (int skipped = 0; const ValueId value : operation.inputs) {
      add(call::Copy{size_of(value), skipped}, exact(value), {Area::values, operation.outputs[0]});
      skipped += size_of(value);
    }
  }

  constexpr void lower(const Operation& operation) {
    const ValueId y = operation.outputs[0];
    if (const auto* linear = operation.as<op::Linear>()) {
      lower_linear(*linear, nullptr, operation.inputs[0], y);
    } else if (const auto* map = operation.as<op::Map>()) {
      const bool is_relu = recognize_(graph_.functions[map->function]) == Fused::relu;
      add(is_relu ? Call(call::Rectify{size_of(y)}) : Call(call::Map{map->function, size_of(y)}),
          operation, true);
    } else if (const auto* move = operation.as<op::Move>()) {
      lower_move(*move, operation);
    } else if (operation.is<op::Sum>()) {
      add(call::Add{size_of(y)}, operation, true);
    } else if (const auto* norm = operation.as<op::BatchNorm>()) {
      add(*norm, operation, scales_in_place(norm->planes, target_.lanes));
    } else if (const auto* scale = operation.as<op::ScaleChannels>()) {
      add(*scale, operation, scales_in_place(scale->planes, target_.lanes));
    } else if (const auto* largest = operation.as<op::WindowMax>()) {
      lower_pool(largest->pooling, Pooled::largest, operation);
    } else if (const auto* sum = operation.as<op::WindowSum>()) {
      lower_pool(sum->pooling, sum->averages ? Pooled::mean : Pooled::sum, operation);
    } else if (const auto* parameters = operation.as<op::Parameters>()) {
      add(target_.streams ? Call(SpreadStep{size_of(y)}) : Call(call::Copy{size_of(y)}),
          {Area::stored, -1, parameters->first}, {Area::values, y});
    } else if (operation.is<op::Concat>()) {
      lower_concat(operation);
    } else if (const auto* transpose = operation.as<op::LinearTranspose>()) {
      const op::Linear& conv = transpose->linear;
      add(call::ConvTranspose{conv.parameters, conv_shape({conv}, nullptr)}, operation);
    } else if (const auto* softmax = operation.as<op::Softmax>()) {
      add(*softmax, operation);
    } else if (const auto* layer_norm = operation.as<op::LayerNorm>()) {
      add(*layer_norm, operation);
    } else if (const auto* scan = operation.as<op::Scan>()) {
      lower_scan(*scan, operation);
    } else if (const auto* host = operation.as<op::Host>()) {
      add(*host, operation);
    } else {
      std::abort();  // no layer builds the primitives of training
    }
  }

  const BasicGraph<Function>& graph_;
  List<Past> pasts_;
  Past past_;  // of the operation that is being lowered
  Target target_;
  Recognizer recognize_;
  List<int> only_readers_;  // of each value
  List<bool> needs_step_;   // of each operation: it is needed, and no part of an earlier step
  bool has_copied_input_ = false;
  Steps steps_;
};

// It takes Dropout out of the graph.
template <class Function>
constexpr Steps lower(BasicGraph<Function>& graph, Target target,
                      typename Lowering<Function>::Recognizer recognize) {
  sample::bypass_dropout(graph);
  return Lowering<Function>(graph, target, recognize).finish();
}

// The same for a stream, whose steps are of no use if the verdict is a refusal.
struct StreamSteps {
  Progress verdict;
  Steps steps = {};
};

// It leaves the graph of one frame. `layers` is the network's count of them.
template <class Function>
constexpr StreamSteps lower_stream(BasicGraph<Function>& graph, Shape input, Shape output,
                                   int layers, Target target,
                                   typename Lowering<Function>::Recognizer recognize) {
  Framing framing(graph, input, output, layers);
  if (framing.progress.result.refused) return {framing.progress};
  target.streams = true;
  return {framing.progress,
          Lowering<Function>(graph, target, recognize, std::move(framing.pasts)).finish()};
}

}  // namespace kinglet::detail::sample
