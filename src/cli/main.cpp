#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <optional>

#include "src/cli/commands.hpp"
#include "src/cli/convert/convert.hpp"
#include "src/cli/convert/import_options.hpp"
#include "src/formats/amps/amps.hpp"
#include "src/runtime/gpu/devices.hpp"

namespace kinglet::detail {
namespace {

Device device_named(const std::string& name) {
  for (const Device device : {Device::cuda, Device::metal}) {
    if (name_of(device) == name) return device;
  }
  return Device::cpu;
}

void add_limit_options(CLI::App& command, FileLimits& limits) {
  const auto add = [&](const char* name, Count& limit, const char* meaning) {
    command
        .add_option_function<std::int64_t>(
            name, [&limit](std::int64_t value) { limit = value; }, meaning)
        ->check(
            CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description(""))
        ->default_str(std::to_string(limit))
        ->group("Limits, to be raised for a file that you trust");
  };
  add("--header-bytes", limits.header_bytes, "The size of all but a file's weights");
  add("--nesting", limits.nesting, "Blocks, branches and skip connections inside one another");
  add("--rank", limits.rank, "Dimensions of one tensor");
  add("--workspace-bytes", limits.workspace_bytes, "Working memory for one sample");
  add("--layers", limits.layers, "Layers of the network");
  add("--operations", limits.operations, "Operations in its activations");
}

struct ImportArguments {
  std::vector<std::string> outputs;
  std::vector<std::string> shapes;
  std::vector<std::string> fixed;
};

void add_import_options(CLI::App& command, ImportArguments& arguments) {
  const auto add = [&](const char* name, std::vector<std::string>& list, const char* form,
                       const char* meaning) {
    command.add_option(name, list, meaning)
        ->type_name(form)
        ->allow_extra_args(false)
        ->group("For a .onnx file; each may be repeated");
  };
  add("--output", arguments.outputs, "NAME", "Keep only these tensors as outputs, in this order");
  add("--shape", arguments.shapes, "NAME=1x576", "An input's whole shape, for open axes");
  add("--fix", arguments.fixed, "NAME=16000", "A constant in place of an input");
}

void add_bench_options(CLI::App& command, BenchOptions& options) {
  command
      .add_option("MODEL", options.path, "A .onnx file, or a .safetensors file that Kinglet saved")
      ->required();
  command.add_option("--batch", options.batch_size, "Samples in a step")
      ->check(CLI::Range(1, 1'000'000'000).description(""))
      ->capture_default_str();
  command
      .add_option_function<std::string>(
          "--loss", [&](const std::string& name) { options.cross_entropy = name != "squared"; })
      ->check(CLI::IsMember({"squared", "cross-entropy"}))
      ->default_str("squared");
  command
      .add_option_function<int>(
          "--threads", [&](int count) { options.execution.threads = count; },
          "For the whole step; by default all. Layers are timed on one")
      ->check(CLI::Range(0, 1024).description(""));
  command
      .add_option_function<std::string>(
          "--device",
          [&](const std::string& name) { options.execution.device = device_named(name); },
          "On a GPU only the whole step is timed")
      ->check(CLI::IsMember({"cuda", "metal", "cpu"}))
      ->default_str("cpu");
  command.add_option("--seconds", options.seconds, "How long to go on repeating")
      ->check(CLI::Range(0.0, 3600.0).description(""))
      ->capture_default_str();
}

int run_command(int argc, char** argv) {
  CLI::App app("Trains and runs small neural networks.", "kinglet");
  app.set_version_flag("--version", "kinglet " KINGLET_VERSION);
  app.require_subcommand(0, 1);
  CLI::App* const info = app.add_subcommand("info", "List instruction sets, threads and devices");

  CLI::App* const selftest = app.add_subcommand(
      "selftest",
      "Train every kind of layer and each workload, and compare with the CPU in double");
  SelftestOptions options;
  std::string device_name;
  selftest->add_option("--device", device_name, "By default every GPU, or the CPU if there is none")
      ->check(CLI::IsMember({"cuda", "metal", "cpu"}));
  selftest->add_option("--only", options.only, "Run only the networks of these names");
  selftest->add_option("--samples", options.most_samples, "Cut each batch to this many samples")
      ->check(CLI::Range(1, 1'000'000));

  std::string input;
  std::string output;
  FileLimits limits;
  CLI::App* const convert =
      app.add_subcommand("convert", "Write a model in another format, or as C++");
  convert
      ->add_option("IN", input,
                   "A .onnx, .nam or .json file, or a .safetensors file that Kinglet saved")
      ->required();
  convert->add_option("OUT", output, "A .onnx, .safetensors or .hpp file")->required();
  std::optional<int> window;
  convert
      ->add_option("--window", window,
                   "For a .nam or .json file: the frames in a sample, for further training")
      ->check(CLI::Range(1, 1'000'000'000).description(""))
      ->default_str(std::to_string(default_window));
  ImportArguments import;
  add_import_options(*convert, import);
  add_limit_options(*convert, limits);
  CLI::App* const inspect = app.add_subcommand("inspect", "Print what a model file holds");
  inspect->add_option("FILE", input, "A .onnx, .safetensors, .nam or .json file")->required();
  add_import_options(*inspect, import);
  add_limit_options(*inspect, limits);
  CLI::App* const bench =
      app.add_subcommand("bench", "Time each layer and pass of a model's training step");
  BenchOptions bench_options;
  add_bench_options(*bench, bench_options);
  add_limit_options(*bench, limits);
  CLI11_PARSE(app, argc, argv);

  if (convert->parsed() || inspect->parsed()) {
    const auto choices = parse_import_options(import.outputs, import.shapes, import.fixed);
    const std::string report = convert->parsed()
                                   ? convert_file(input, output, limits, window, choices)
                                   : inspect_file(input, limits, choices);
    std::fputs(report.c_str(), stdout);
    return 0;
  }
  if (bench->parsed()) {
    run_bench(bench_options, limits);
    return 0;
  }
  if (info->parsed()) {
    print_info();
    return 0;
  }
  if (selftest->parsed()) {
    if (!device_name.empty()) options.devices.push_back(device_named(device_name));
    return run_selftest(options) ? 0 : 1;
  }
  std::fputs(app.help().c_str(), stderr);
  return 1;
}

}  // namespace
}  // namespace kinglet::detail

int main(int argc, char** argv) {
  try {
    return kinglet::detail::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "kinglet: %s\n", error.what());
    return 1;
  }
}
