#include "src/prediction/sample_program.hpp"

#include <algorithm>
#include <bit>
#include <kinglet/activations.hpp>
#include <utility>

#include "src/expression/known_activations.hpp"
#include "src/prediction/sample_memory.hpp"

namespace kinglet::detail {
namespace {

using single::Fused;

template <class T>
void run_function(const SampleStep<T>& step, const T* x, T* y, T* memory) {
  step.template get<Program<T>>().run(&x, &y, static_cast<std::size_t>(step.size),
                                      memory + step.scratch);
}

template <class T>
void run_custom(const SampleStep<T>& step, const T* x, T* y, T* memory) {
  const auto& layer = step.template get<CustomOperation>();
  std::fill_n(y, layer.output.size(), T{0});
  layer.spec.template functions<T>().forward({1,
                                              layer.input,
                                              layer.output,
                                              {memory + step.weights, layer.parameter_count},
                                              {x, 1},
                                              {y, 1}});
}

// With few outputs, packed weights would leave most lanes empty. Rows fill them, but each ends in a
// sum over its lanes.
bool prefers_rows(int inputs, int outputs, int lanes) {
  const std::int64_t vectors = single::divide_up(outputs, lanes);
  const std::int64_t rows = outputs == 1 ? 1 : single::round_up(outputs, 4);
  return rows * (single::divide_up(inputs, lanes) + 8) < (vectors + 1) * inputs && vectors <= 2;
}

template <class T>
class Lowering {
 public:
  Lowering(const Plan& plan, InstructionSet set)
      : plan_(plan),
        set_(set),
        kernels_(sample_kernels<T>(set)),
        memory_(plan.stored_count(), plan.input_size, kernels_.lanes) {}

  SampleProgram<T> finish() && {
    while (next_ < plan_.operations.size()) {
      std::visit([this](const auto& kind) { this->lower(kind); }, plan_.operations[next_++].kind);
    }
    own_values();  // so that x and y may overlap
    add({.run = kernels_.copy, .size = memory_.size()}, memory_.current(), {Region::callers});
    for (std::size_t i = 0; i < places_.size(); ++i) {
      SampleStep<T>& step = program_.steps[i];
      step.source = memory_.offset_of(places_[i].first);
      step.target = memory_.offset_of(places_[i].second);
      step.scratch = memory_.offset_of({Region::scratch});
    }
    program_.memory_size = memory_.total();
    return std::move(program_);
  }

 private:
  void add(SampleStep<T> step, Spot source, Spot target) {
    program_.steps.push_back(std::move(step));
    places_.emplace_back(source, target);
  }

  // Most kernels read past the end of their input, which the caller's array does not allow.
  void own_values() {
    if (memory_.current().region != Region::callers) return;
    add({.run = kernels_.copy, .size = memory_.size()}, {Region::callers},
        memory_.advance(memory_.size()));
  }

  void advance(SampleStep<T> step, int size) {
    own_values();
    const Spot source = memory_.current();
    add(std::move(step), source, memory_.advance(size));
  }

  template <class Known>
  bool takes_activation() {
    if (next_ == plan_.operations.size()) return false;
    const auto* next = std::get_if<ActivationOperation>(&plan_.operations[next_].kind);
    if (next == nullptr || !computes<Known>(next->function)) return false;
    ++next_;
    return true;
  }

  // Returns the place of the first block.
  std::ptrdiff_t pack(const LinearOperation& layer, int first, int count, int width) {
    const std::ptrdiff_t start = memory_.take_weights(0);
    for (int output = first; output < first + count; output += width) {
      program_.packed.push_back(
          {memory_.take_weights((layer.fan_in() + 1LL) * width), width,
           std::min(width, first + count - output), layer.fan_in(),
           layer.parameters + output * layer.fan_in(),
           layer.has_bias ? layer.parameters + layer.weight_count() + output : -1});
    }
    return start;
  }

  void lower_dense(const LinearOperation& layer) {
    const int lanes = kernels_.lanes;
    const int outputs = layer.output.channels;
    single::DenseStep step{layer.fan_in(), outputs, layer.has_bias,
                           takes_activation<Relu>() ? Fused::relu : Fused::none};
    if (prefers_rows(step.inputs, outputs, lanes)) {
      return advance({.run = outputs == 1 ? kernels_.dense_by_one_row : kernels_.dense_by_four_rows,
                      .weights = layer.parameters,
                      .arguments = step},
                     outputs);
    }
    if (step.fused == Fused::none && takes_activation<Tanh>()) step.fused = Fused::tanh;
    const Spot source = memory_.current();
    const Region target = memory_.advance(outputs).region;
    // The widest blocks first. With few inputs, a vector to spare costs less than more steps.
    const unsigned spare = step.inputs < 64 ? 1 : 0;
    for (int first = 0; first < outputs; first += step.outputs) {
      const auto left = static_cast<unsigned>(single::divide_up(outputs - first, lanes));
      const unsigned vectors = std::min(8U, left == 1 ? 1U : std::bit_floor(left + spare));
      const int width = static_cast<int>(vectors) * lanes;
      step.outputs = std::min(outputs - first, static_cast<int>((left + spare) / vectors) * width);
      add({.run = kernels_.dense_packed.at(static_cast<std::size_t>(std::countr_zero(vectors))),
           .weights = pack(layer, first, step.outputs, width),
           .arguments = step},
          source, {target, first});
    }
  }

  void lower_conv(const LinearOperation& layer, Image input, Extent before) {
    own_values();
    ConvCall call{single::plan_conv({input, before, layer.input.plane, layer.output, layer.window,
                                     layer.groups, layer.has_bias},
                                    kernels_.lanes, true, takes_activation<Relu>()),
                  {}};
    memory_.need_scratch(call.step.scratch);
    Spot source = memory_.current();
    if (call.step.is_staged) {
      add({.run = kernels_.stage_input, .arguments = call}, source, {Region::scratch});
      source = {Region::scratch};
    }
    const auto index = static_cast<std::size_t>(call.step.block);
    const single::ConvBlock block = single::conv_blocks[index];
    const std::ptrdiff_t weights = block.is_packed ? memory_.take_weights(0) : layer.parameters;
    const int outputs = call.step.shape.group_outputs();
    for (int group = 0; block.is_packed && group < layer.groups; ++group) {
      pack(layer, group * outputs, outputs, block.vectors * kernels_.lanes);
    }
    call.terms.resize(2 * static_cast<std::size_t>(layer.fan_in()));
    single::write_terms(call.step, kernels_.lanes, call.terms.data());
    add({.run = kernels_.conv.at(index), .weights = weights, .arguments = std::move(call)}, source,
        memory_.advance(layer.output.size()));
  }

  void lower(const LinearOperation& layer) {
    // A kernel that covers its whole input is a Dense.
    if (layer.groups == 1 && layer.fan_in() == layer.input.size()) return lower_dense(layer);
    lower_conv(layer, layer.input, {0, 0});
  }

  void lower(const PadOperation& pad) {
    lower_conv(std::get<LinearOperation>(plan_.operations.at(next_++).kind), pad.input, pad.before);
  }

  void lower_pool(typename SampleStep<T>::Runner run, const single::PoolShape& shape) {
    const single::PoolStep step = single::plan_pool(shape);
    memory_.need_scratch(step.scratch);
    advance({.run = run, .arguments = step}, shape.output.size());
  }

  void lower(const MaxPoolOperation& pool) {
    lower_pool(kernels_.max_pool, {pool.input, pool.output, pool.window, pool.pad_before});
  }

  void lower(const AvgPoolOperation& pool) {
    if (pool.output.plane == Extent{} && pool.window.kernel == pool.input.plane &&
        pool.pad_before == Extent{0, 0}) {
      return advance({.run = kernels_.average_planes,
                      .arguments = single::Planes{pool.input.channels, pool.input.plane.area()}},
                     pool.output.size());
    }
    lower_pool(kernels_.avg_pool, {pool.input, pool.output, pool.window, pool.pad_before,
                                   pool.pad_after, pool.counts_padding});
  }

  void lower(const PermuteOperation& layer) {
    advance({.run = kernels_.permute, .arguments = single::plan_permute(layer.input, layer.axes)},
            memory_.size());
  }

  void lower(const DropoutOperation& /*dropout*/) {}

  void lower(const SoftmaxOperation& layer) {
    advance({.run = kernels_.softmax, .arguments = layer}, memory_.size());
  }

  void lower(const LayerNormOperation& layer) {
    advance({.run = kernels_.layer_norm, .weights = layer.parameters, .arguments = layer},
            layer.size);
  }

  void lower(const NormalizeOperation& layer) {
    advance({.run = kernels_.normalize,
             .weights = layer.means(),
             .arguments = single::Planes{layer.channels, layer.positions}},
            memory_.size());
  }

  void lower(const ForkOperation& /*fork*/) {
    add({.run = kernels_.copy, .size = memory_.size()}, memory_.current(), memory_.push_skip());
  }

  void lower(const JoinOperation& /*join*/) {
    own_values();
    add({.run = kernels_.add, .size = memory_.size()}, memory_.pop_skip(), memory_.current());
  }

  void lower(const CustomOperation& layer) {
    advance({.run = &run_custom<T>, .weights = layer.parameters, .arguments = layer},
            static_cast<int>(layer.output.size()));
  }

  void lower(const ActivationOperation& activation) {
    own_values();
    SampleStep<T> step{.run = kernels_.rectify,
                       .size = static_cast<int>(single::round_up(activation.size, kernels_.lanes))};
    if (!computes<Relu>(activation.function)) {
      step.run = &run_function<T>;
      Program<T> function(activation.function, set_);
      memory_.need_scratch(static_cast<std::int64_t>(function.scratch_size()));
      step.arguments = std::move(function);
    }
    add(std::move(step), memory_.current(), memory_.current());
  }

  const Plan& plan_;
  InstructionSet set_;
  SampleKernels<T> kernels_;
  SampleMemory memory_;
  std::size_t next_ = 0;  // of the plan's operations
  SampleProgram<T> program_;
  std::vector<std::pair<Spot, Spot>> places_;  // each step's source and target
};

}  // namespace

template <class T>
SampleProgram<T> make_sample_program(const Plan& plan, InstructionSet set) {
  return Lowering<T>(plan, set).finish();
}

template SampleProgram<float> make_sample_program(const Plan&, InstructionSet);
template SampleProgram<double> make_sample_program(const Plan&, InstructionSet);

}  // namespace kinglet::detail
