#pragma once

#include "bench/compare/worker.hpp"
#include "src/cli/networks/workloads.hpp"
#include "src/graph/plan.hpp"
#include "src/profile/synthetic.hpp"

namespace comparison {

namespace detail = kinglet::detail;

// What a request's "subject" stands for: a workload by its "name", perhaps at another "batch"; or
// one layer without activation, by its "input" shape, its "outputs" and, for a Conv, its "kernel".
// Steps may have a "device", and then a timed call is a "run" of so many.
struct KingletProblem {
  explicit KingletProblem(const Json& request);

  detail::Workload workload;
  detail::Plan plan;
  detail::SyntheticProblem<float> data;
};

// Writes the problem to the request's folder, for the peers, and returns its description. Refuses
// what they do not know.
Json export_problem(const Json& request);

}  // namespace comparison
