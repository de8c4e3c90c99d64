#include "src/prediction/sample_program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "src/base/fail.hpp"
#include "src/prediction/lower_plan.hpp"
#include "src/prediction/plain_runners.hpp"

namespace kinglet::detail {
namespace {

namespace call = sample::call;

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
  Binder(const Plan& plan, InstructionSet set, bool streams)
      : graph_(plan.graph),
        set_(set),
        streams_(streams),
        kernels_(sample_kernels<T>(set)),
        frame_kernels_(frame_kernels<T>(set)),
        lowered_(lower_plan(plan, graph_, kernels_.lanes, streams)),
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
      if (step.run_frames == nullptr) step.run_frames = frame_kernels_.calls.at(step.call.index());
      program_.steps.push_back(std::move(step));
    }
    skip_last_copy();
    const std::ptrdiff_t scratch = aligned(program_.weights.end());
    for (Step& step : program_.steps) {
      step.scratch = scratch;
      if (step.source == staged) step.source = scratch;
      if (step.target == staged) step.target = scratch;
    }
    program_.memory_size =
        static_cast<std::size_t>(scratch + sample::buffer_size(scratch_size_, kernels_.lanes) +
                                 sample::vectors_overread * kernels_.lanes);
    program_.values_size = static_cast<std::size_t>(lowered_.values_size + scratch_size_);
    program_.state_size = static_cast<std::size_t>(lowered_.state_size);
    program_.lanes = kernels_.lanes;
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

  // A head can write the caller's y itself.
  void skip_last_copy() {
    std::vector<Step>& steps = program_.steps;
    if (steps.size() < 2) return;
    Step& head = steps[steps.size() - 2];
    if (std::ranges::count(kernels_.dense_head, head.run) == 0 ||
        head.target != steps.back().source) {
      return;
    }
    head.target = Step::callers;
    steps.pop_back();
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
    step.run_frames = &run_function_on_frames<T>;
    const std::int64_t count = streams_ ? map.count : sample::round_up(map.count, kernels_.lanes);
    step.call = call::Map{map.function, static_cast<int>(count)};
    need_scratch(static_cast<std::int64_t>(function.scratch_size() + 2 * step.sources.size()));
  }

  void bind(const call::Dense& dense, Step& step) {
    const int outputs = dense.step.outputs;
    const int inputs = dense.step.inputs;
    if (outputs <= 4 && inputs > 4 && inputs <= 16 * kernels_.lanes &&
        dense.step.fused == sample::Fused::none && step.source != Step::callers) {
      step.run = kernels_.dense_head.at(static_cast<std::size_t>(outputs - 1));
      step.weights = program_.weights.add_rows(dense.weights);
      return;
    }
    if (!dense.is_packed) {
      step.run = outputs == 1 ? kernels_.dense_by_one_row : kernels_.dense_by_four_rows;
      step.weights = program_.weights.add_rows(dense.weights);
      return;
    }
    // The widest blocks first. With few inputs, a vector to spare costs less than more steps.
    const unsigned spare = inputs < 64 ? 1 : 0;
    const auto& runners = inputs <= 4 ? kernels_.dense_of_few_inputs : kernels_.dense_packed;
    int& count = std::get<call::Dense>(step.call).step.outputs;
    for (int first = 0;; first += count, step.target += count) {
      const auto left = static_cast<unsigned>(sample::divide_up(outputs - first, kernels_.lanes));
      const unsigned vectors = std::min(8U, left == 1 ? 1U : std::bit_floor(left + spare));
      const int width = static_cast<int>(vectors) * kernels_.lanes;
      count = std::min(outputs - first, static_cast<int>((left + spare) / vectors) * width);
      step.run = runners.at(static_cast<std::size_t>(std::countr_zero(vectors)));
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

  void bind(const call::FrameConv& conv, Step& step) {
    step.weights = program_.weights.add_rows(conv.weights);
  }

  void bind(const sample::ScanStep& scan, Step& step) {
    step.run = frame_kernels_.scan_window;
    step.weights = program_.weights.add_scan(scan.scan, kernels_.lanes);
    need_scratch(scan.chunk_size() + scan.state_size());
  }

  Graph graph_;
  InstructionSet set_;
  bool streams_;
  SampleKernels<T> kernels_;
  FrameKernels<T> frame_kernels_;
  sample::Steps lowered_;
  std::ptrdiff_t values_;  // where they start
  SampleProgram<T> program_;
  std::int64_t scratch_size_ = 0;
};

}  // namespace

template <class T>
SampleProgram<T> make_sample_program(const Plan& plan, InstructionSet set) {
  return Binder<T>(plan, fastest_set(plan, set, sizeof(T), false), false).finish();
}

template <class T>
SampleProgram<T> make_stream_program(const Plan& plan, InstructionSet set) {
  return Binder<T>(plan, fastest_set(plan, set, sizeof(T), true), true).finish();
}

template SampleProgram<float> make_sample_program(const Plan&, InstructionSet);
template SampleProgram<double> make_sample_program(const Plan&, InstructionSet);
template SampleProgram<float> make_stream_program(const Plan&, InstructionSet);
template SampleProgram<double> make_stream_program(const Plan&, InstructionSet);

}  // namespace kinglet::detail
