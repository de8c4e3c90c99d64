#include "src/prediction/sample_program.hpp"

#include <algorithm>
#include <bit>
#include <kinglet/activations.hpp>
#include <kinglet/detail/sample/lower.hpp>
#include <new>
#include <utility>

#include "src/base/fail.hpp"
#include "src/expression/known_activations.hpp"

namespace kinglet::detail {
namespace {

namespace call = sample::call;

sample::Fused recognize(const Expression& function) {
  if (computes<Relu>(function)) return sample::Fused::relu;
  return computes<Tanh>(function) ? sample::Fused::tanh : sample::Fused::none;
}

template <class T>
void run_function(const SampleStep<T>& step, const T* x, T* y, T* memory) {
  step.function->run(&x, &y, static_cast<std::size_t>(step.template get<call::Map>().count),
                     memory + step.scratch);
}

// Pointers to any number of operands are put behind the function's own scratch.
template <class T>
void run_function_of_several(const SampleStep<T>& step, const T* /*x*/, T* y, T* memory) {
  T* const scratch = memory + step.scratch;
  const T** const inputs =
      new (scratch + step.function->scratch_size()) const T*[step.sources.size()];
  std::ranges::transform(step.sources, inputs, [&](std::ptrdiff_t at) { return memory + at; });
  step.function->run(inputs, &y, static_cast<std::size_t>(step.template get<call::Map>().count),
                     scratch);
}

template <class T>
void run_host(const SampleStep<T>& step, const T* x, T* y, T* memory) {
  const auto& host = step.template get<op::Host>();
  std::fill_n(y, host.output.size(), T{0});
  host.code.template functions<T>().forward({1,
                                             host.input,
                                             host.output,
                                             {memory + host.parameters, host.parameter_count},
                                             {x, 1},
                                             {y, 1}});
}

// Kernels count in int, and go some vectors past a buffer's end.
void check_buffer(std::int64_t size) {
  constexpr std::int64_t limit = largest_size / 2;
  if (size <= limit) return;
  fail("Predictor: one sample needs a buffer of {} values or more, and the limit is {}", size,
       limit);
}

std::ptrdiff_t aligned(std::int64_t offset) {
  return sample::round_up(offset, sample::widest_vector);
}

// Gives each step of the lowering its kernel, and prepares what that needs.
template <class T>
class Binder {
 public:
  Binder(const Plan& plan, InstructionSet set)
      : graph_(plan.graph),
        set_(set),
        kernels_(sample_kernels<T>(set)),
        lowered_(sample::lower(
            graph_, {.lanes = kernels_.lanes, .owns_weights = true, .flattens_windows = true},
            &recognize)),
        values_(aligned(static_cast<std::int64_t>(plan.stored_count()))),
        program_{{}, PreparedWeights(aligned(values_ + lowered_.values_size))} {}

  SampleProgram<T> finish() && {
    for (const sample::Step& lowered : lowered_.list) {
      Step step{.run = kernels_.calls.at(lowered.call.index()),
                .target = offset_of(lowered.target),
                .call = lowered.call};
      for (int i = 0; i < lowered.source_count; ++i) {
        step.sources.push_back(offset_of(lowered_.sources[lowered.first_source + i]));
      }
      step.source = step.sources.front();
      std::visit([&](const auto& call) { this->bind(call, step); }, lowered.call);
      program_.steps.push_back(std::move(step));
    }
    const std::ptrdiff_t scratch = aligned(program_.weights.end());
    for (Step& step : program_.steps) {
      step.scratch = scratch;
      if (step.source == staged) step.source = scratch;
      if (step.target == staged) step.target = scratch;
    }
    program_.memory_size =
        static_cast<std::size_t>(scratch + sample::buffer_size(scratch_size_, kernels_.lanes) +
                                 sample::vectors_overread * kernels_.lanes);
    return std::move(program_);
  }

 private:
  using Step = SampleStep<T>;
  static constexpr std::ptrdiff_t staged = -2;  // the scratch, until its place is known

  [[nodiscard]] std::ptrdiff_t offset_of(const sample::Place& place) const {
    if (place.area == sample::Area::stored) return place.offset;
    if (place.area != sample::Area::values) return Step::callers;
    check_buffer(graph_.values[place.value].size);
    return values_ + place.offset;
  }

  void need_scratch(std::int64_t size) {
    check_buffer(size);
    scratch_size_ = std::max(scratch_size_, size);
  }

  // Each of these completes `step`, and may add others before it.
  void bind(const auto& /*call*/, Step& /*step*/) {}

  template <bool Adds>
  void bind(const call::Pool<Adds>& pool, Step& /*step*/) {
    need_scratch(pool.step.scratch);
  }

  void bind(const op::Host& /*host*/, Step& step) { step.run = &run_host<T>; }

  void bind(const op::BatchNorm& norm, Step& step) {
    step.call = op::ScaleChannels{norm.planes};
    step.run = kernels_.calls.at(step.call.index());
    step.weights = program_.weights.add_factors(norm);
  }

  void bind(const call::Map& map, Step& step) {
    const Program<T>& function = step.function.emplace(graph_.functions[map.function], set_);
    step.run = step.sources.size() == 1 ? &run_function<T> : &run_function_of_several<T>;
    step.call =
        call::Map{map.function, static_cast<int>(sample::round_up(map.count, kernels_.lanes))};
    need_scratch(static_cast<std::int64_t>(function.scratch_size() + 2 * step.sources.size()));
  }

  void bind(const call::Dense& dense, Step& step) {
    const int outputs = dense.step.outputs;
    if (!dense.is_packed) {
      step.run = outputs == 1 ? kernels_.dense_by_one_row : kernels_.dense_by_four_rows;
      step.weights = program_.weights.add_rows(dense.weights);
      return;
    }
    // The widest blocks first. With few inputs, a vector to spare costs less than more steps.
    const unsigned spare = dense.step.inputs < 64 ? 1 : 0;
    int& count = std::get<call::Dense>(step.call).step.outputs;
    for (int first = 0;; first += count, step.target += count) {
      const auto left = static_cast<unsigned>(sample::divide_up(outputs - first, kernels_.lanes));
      const unsigned vectors = std::min(8U, left == 1 ? 1U : std::bit_floor(left + spare));
      const int width = static_cast<int>(vectors) * kernels_.lanes;
      count = std::min(outputs - first, static_cast<int>((left + spare) / vectors) * width);
      step.run = kernels_.dense_packed.at(static_cast<std::size_t>(std::countr_zero(vectors)));
      step.weights = program_.weights.add_packed(dense.weights, first, count, width);
      if (first + count == outputs) return;
      program_.steps.push_back(step);
    }
  }

  void bind(const call::Conv& conv, Step& step) {
    step.conv = sample::plan_conv(conv.shape, kernels_.lanes, true, conv.rectifies);
    need_scratch(step.conv.scratch);
    if (step.conv.is_staged) {
      program_.steps.push_back({.run = kernels_.stage_input,
                                .source = std::exchange(step.source, staged),
                                .target = staged,
                                .call = conv,
                                .conv = step.conv});
    }
    const auto index = static_cast<std::size_t>(step.conv.block);
    const sample::ConvBlock block = sample::conv_blocks[index];
    step.run = kernels_.conv.at(index);
    PreparedWeights& weights = program_.weights;
    step.weights = block.is_packed ? weights.end() : weights.add_rows(conv.weights);
    const int outputs = block.is_depthwise ? conv.shape.groups : conv.shape.group_outputs();
    for (int first = 0; block.is_packed && first < conv.shape.output.channels; first += outputs) {
      weights.add_packed(conv.weights, first, outputs, block.vectors * kernels_.lanes);
    }
    step.terms.resize(sample::term_count(step.conv));
    sample::write_terms(step.conv, kernels_.lanes, step.terms.data());
  }

  void bind(const call::ConvTranspose& transpose, Step& step) {
    step.conv = sample::plan_transpose(transpose.shape, kernels_.lanes);
    need_scratch(step.conv.scratch);
    step.run = step.conv.block == sample::narrow_transpose_block ? kernels_.narrow_transpose
                                                                 : kernels_.wide_transpose;
    step.weights = transpose.parameters;
    step.terms.resize(sample::transpose_term_count(transpose.shape));
    sample::write_transpose_terms(step.conv, step.terms.data());
  }

  Graph graph_;
  InstructionSet set_;
  SampleKernels<T> kernels_;
  sample::Steps lowered_;
  std::ptrdiff_t values_;  // where they start
  SampleProgram<T> program_;
  std::int64_t scratch_size_ = 0;
};

}  // namespace

template <class T>
SampleProgram<T> make_sample_program(const Plan& plan, InstructionSet set) {
  if (std::ranges::any_of(plan.graph.operations, &Operation::is<op::Scan>)) {
    fail("Lstm and Gru have no kernels for one sample; use Model::predict");
  }
  return Binder<T>(plan, set).finish();
}

template SampleProgram<float> make_sample_program(const Plan&, InstructionSet);
template SampleProgram<double> make_sample_program(const Plan&, InstructionSet);

}  // namespace kinglet::detail
