// Dense and Conv layers of many shapes, each with at least 64 inputs (channels x kernel) and 16
// outputs. Their three passes are timed within a step, with all that the layer launches for each.

#include <fmt/format.h>

#include "bench/benchmarks.hpp"
#include "src/profile/passes.hpp"

namespace kinglet::detail {
namespace {

constexpr std::size_t batch_size = 128;

struct DenseShape {
  int inputs;
  int outputs;
};

constexpr DenseShape dense_shapes[] = {{64, 16},   {65, 17},     {67, 251},  {100, 100},
                                       {128, 19},  {256, 256},   {509, 61},  {784, 128},
                                       {64, 2048}, {1024, 1024}, {4099, 16}, {4096, 257}};

struct ConvShape {
  Shape input;
  int outputs;
  int kernel;
  int stride = 1;
  int pad = 0;
  int dilation = 1;
};

constexpr ConvShape conv_shapes[] = {
    // Small and middling images.
    {{8, 8, 8}, 16, 3},
    {{64, 6, 6}, 64, 3},
    {{128, 4, 4}, 128, 3, 1, 1},
    {{13, 17, 19}, 23, 3, 1, 1},
    {{32, 16, 16}, 32, 3, 1, 1},
    {{6, 12, 12}, 16, 5},
    {{3, 32, 32}, 17, 5, 1, 2},
    {{64, 14, 14}, 16, 1},
    {{67, 7, 7}, 129, 1},
    // Strides and dilation.
    {{16, 32, 32}, 32, 3, 2, 1},
    {{9, 31, 29}, 19, 4, 3},
    {{64, 16, 16}, 32, 1, 2},
    {{3, 64, 64}, 16, 7, 2, 3},
    {{4, 84, 84}, 16, 8, 4},
    {{16, 20, 20}, 16, 3, 1, 2, 2},
    // Images of which one panel outgrows L2.
    {{8, 64, 64}, 16, 3, 1, 1},
    {{8, 128, 128}, 16, 3, 2, 1},
    // One dimension.
    {{32, 128}, 32, 3, 1, 1},
    {{13, 251}, 17, 5},
    {{1, 2048}, 16, 64, 8},
    {{16, 1024}, 16, 9, 2, 4},
    {{32, 256}, 32, 2, 1, 0, 16}};

std::string name_of(const ConvShape& conv) {
  std::string name = conv.input.rank == 2 ? "conv1d/" : "conv2d/";
  for (int axis = 0; axis < conv.input.rank; ++axis) {
    name += fmt::format("{}{}", axis == 0 ? "" : "x", conv.input[axis]);
  }
  name += fmt::format("_to_{}_k{}", conv.outputs, conv.kernel);
  if (conv.stride != 1) name += fmt::format("_s{}", conv.stride);
  if (conv.pad != 0) name += fmt::format("_p{}", conv.pad);
  if (conv.dilation != 1) name += fmt::format("_d{}", conv.dilation);
  return name;
}

void add_layer(std::vector<Benchmark>& rows, const std::string& name, Shape input,
               const LayerSpec& layer) {
  const Workload alone = squared_error_workload(name, {input, {{layer}}}, batch_size);
  for (const StepStage stage : linear_stages) {
    rows.push_back({fmt::format("layer/{}/{}", name, name_of(stage)), [=] {
                      return pass_subject<float>(alone, chosen_instruction_set(), in_pass(stage, 1),
                                                 {.in_step = true});
                    }});
  }
}

}  // namespace

std::vector<Benchmark> layer_benchmarks() {
  std::vector<Benchmark> rows;
  for (const auto [inputs, outputs] : dense_shapes) {
    add_layer(rows, fmt::format("dense/{}_to_{}", inputs, outputs), {inputs}, DenseSpec{outputs});
  }
  for (const ConvShape& conv : conv_shapes) {
    add_layer(
        rows, name_of(conv), conv.input,
        ConvSpec{conv.outputs, {conv.kernel, conv.stride, conv.dilation, conv.pad, conv.pad}});
  }
  return rows;
}

}  // namespace kinglet::detail
