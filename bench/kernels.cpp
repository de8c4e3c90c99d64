// The list of kernels. Each is a part of a small network's step, so it runs with the arguments and
// block sizes that the schedule gives it.

#include <fmt/format.h>

#include <kinglet/activations.hpp>

#include "bench/benchmarks.hpp"
#include "src/expression/known_activations.hpp"
#include "src/profile/passes.hpp"
#include "src/profile/subjects.hpp"

namespace kinglet::detail {
namespace {

struct Kernel {
  std::string name;
  std::function<Subject(InstructionSet)> prepare;
};

// Values in a sample of the element-wise kernels, whose tile then stays in L2.
constexpr int features = 256;

Kernel part_of(const Workload& workload, const PartFilter& filter, PassOptions options = {}) {
  return {workload.name,
          [=](InstructionSet set) { return pass_subject<float>(workload, set, filter, options); }};
}

Workload one_layer(const std::string& name, Shape input, const LayerDescription& layer) {
  return squared_error_workload(name, {input, {layer}});
}

void add_linear(std::vector<Kernel>& list, const char* name, Shape input, const LayerSpec& layer) {
  for (const StepStage stage : linear_stages) {
    list.push_back(part_of(one_layer(fmt::format("{}/{}", name, name_of(stage)), input, {layer}),
                           in_pass(stage, 1)));
  }
}

// The derivative is a gate in whichever kernel writes the gradient, or else a kernel of its own.
void add_activation(std::vector<Kernel>& list, const std::string& forward,
                    const std::string& backward, const Expression& function) {
  const auto is_derivative = [](const StepPart& part) {
    return part.name.ends_with("Gate") || in_pass(StepStage::input_gradient, 1)(part);
  };
  const LayerDescription layer{ApplySpec{}, function};
  const PassOptions in_place{.values_per_sample = 2 * features};
  list.push_back(
      part_of(one_layer(forward, {features}, layer), in_pass(StepStage::forward, 1), in_place));
  list.push_back(part_of(one_layer(backward, {features}, layer), is_derivative, in_place));
}

template <class... Functors>
void add_activations(std::vector<Kernel>& list) {
  for (const Expression& function : {trace_activation(Functors{})...}) {
    const std::string name = "activation/" + built_in_name(function).value();
    add_activation(list, name + "/forward", name + "/backward", function);
  }
}

// ReLU, written so that it is not recognised: its derivative is stored as floats.
Expression relu_without_bits() {
  return trace_activation([](Traced x) -> Traced { return select(x < 1e-30, 0, x); });
}

// The same ReLU between two cheap layers, once with bits and once with floats.
void add_bits_against_floats(std::vector<Kernel>& list, const char* name,
                             const PartFilter& filter) {
  const auto around = [=](const Expression& relu, InstructionSet set) {
    const NetworkDescription network{{8, 16, 16}, {{ConvSpec{32}, relu}, {ConvSpec{8}}}};
    return pass_subject<float>(squared_error_workload(name, network), set, filter,
                               {.in_step = true, .first_input_gradient = false});
  };
  list.push_back({fmt::format("bits_against_floats/{}", name), [=](InstructionSet set) {
                    const Subject floats = around(relu_without_bits(), set);
                    return against(around(trace_activation(Relu{}), set), floats, floats.label);
                  }});
}

template <class Loss>
void add_loss(std::vector<Kernel>& list, const std::string& name, const Loss& loss) {
  constexpr int outputs = 10;
  const Workload workload{
      "loss/" + name, {{4}, {{DenseSpec{outputs}}}}, plan_loss<outputs>(loss), 128};
  list.push_back(part_of(workload, in_pass(StepStage::loss)));
}

std::vector<Kernel> kernel_list() {
  std::vector<Kernel> list;
  add_linear(list, "dense", {256}, DenseSpec{128});
  add_linear(list, "conv", {16, 12, 12}, ConvSpec{32, {.kernel = 3}});

  add_activation(list, "mask/store", "mask/load", trace_activation(Relu{}));
  add_activation(list, "floats/store", "floats/load", relu_without_bits());
  add_bits_against_floats(list, "forward", in_pass(StepStage::forward, 1));
  add_bits_against_floats(list, "input_gradient", in_pass(StepStage::input_gradient, 2));

  add_activations<Relu, LeakyRelu<>, Relu6, Tanh, Sigmoid, Elu, Gelu, GeluTanh, Silu, Softplus, Sin,
                  Exp, Pow<2.5>>(list);

  add_loss(list, "MeanSquaredError", MeanSquaredError{});
  add_loss(list, "MeanAbsoluteError", MeanAbsoluteError{});
  add_loss(list, "Huber", Huber{});
  add_loss(list, "BinaryCrossEntropy", BinaryCrossEntropy{});
  add_loss(list, "CrossEntropy", CrossEntropy{});
  add_loss(list, "SampleLoss", SampleLoss<1>([](const auto& output, const auto& target) {
             return output[1] + pow(output[0] - target[0], 2) * exp(-output[1]);
           }));

  for (const auto& [name, stage] : {std::pair{"layout", StepStage::layout},
                                    {"gradient_sum", StepStage::gradient_sum},
                                    {"gradient_norm", StepStage::gradient_norm},
                                    {"adam", StepStage::update}}) {
    list.push_back(part_of(one_layer(name, {features}, {DenseSpec{64}}), in_pass(stage)));
  }
  return list;
}

}  // namespace

std::vector<Benchmark> kernel_benchmarks() {
  const std::vector<Kernel> list = kernel_list();
  std::vector<Benchmark> rows;
  for (const InstructionSet set : allowed_instruction_sets()) {
    for (const Kernel& kernel : list) {
      rows.push_back({fmt::format("kernel/{}/{}", name_of(set), kernel.name),
                      [=] { return kernel.prepare(set); }});
    }
  }
  return rows;
}

}  // namespace kinglet::detail
