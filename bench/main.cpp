#include <cstdio>
#include <exception>
#include <kinglet/bench.hpp>
#include <kinglet/device.hpp>
#include <string>
#include <vector>

#include "bench/benchmarks.hpp"

int main(int argc, char** argv) try {
  // There are hundreds of rows. The caller's own flag comes later, and so wins.
  std::string short_runs = "--benchmark_min_time=0.05" KINGLET_SECONDS_SUFFIX;
  std::vector<char*> arguments(argv, argv + argc + 1);
  arguments.insert(arguments.begin() + 1, short_runs.data());
  ++argc;
  benchmark::Initialize(&argc, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(argc, arguments.data())) return 1;
  benchmark::AddCustomContext("instruction_set", std::string(kinglet::instruction_set()));

  namespace in = kinglet::detail;
  for (const auto list : {in::kernel_benchmarks, in::library_benchmarks, in::layer_benchmarks,
                          in::workload_benchmarks, in::objective_benchmarks, in::stream_benchmarks,
                          in::header_benchmarks}) {
    in::register_all(list());
  }
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return matched > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kinglet_bench: %s\n", error.what());
  return 1;
}
