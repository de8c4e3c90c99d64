#include <benchmark/benchmark.h>

#include <kinglet/device.hpp>
#include <string>

#include "bench/benchmarks.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::AddCustomContext("instruction_set", std::string(kinglet::instruction_set()));
  kinglet::detail::register_steps();
  kinglet::detail::register_predictions();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
