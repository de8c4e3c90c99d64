#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>

#include "src/cli/commands.hpp"
#include "src/gpu/devices.hpp"

namespace kinglet::detail {
namespace {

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
  CLI11_PARSE(app, argc, argv);

  if (info->parsed()) {
    print_info();
    return 0;
  }
  if (selftest->parsed()) {
    for (const Device device : {Device::cpu, Device::cuda, Device::metal}) {
      if (name_of(device) == device_name) options.devices.push_back(device);
    }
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
