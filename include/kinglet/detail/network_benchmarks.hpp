#pragma once

#include <kinglet/count.hpp>
#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/detail/measurement.hpp>
#include <kinglet/detail/network_description.hpp>
#include <string>
#include <vector>

// The part of <kinglet/bench.hpp> that the library compiles.
namespace kinglet {

/// The options of `register_benchmarks`.
struct BenchmarkOptions {
  Count batch_size = 128;
  Count threads = 0;  ///< a step is timed on one thread and on this many; 0 means all
};

namespace detail {

template <class T>
std::vector<Benchmark> network_benchmarks(const std::string& name,
                                          const NetworkDescription& network, const LossPlan& loss,
                                          BenchmarkOptions options);

}  // namespace detail
}  // namespace kinglet
