#include <fmt/format.h>

#include <kinglet/detail/network_benchmarks.hpp>
#include <set>

#include "src/graph/make_plan.hpp"
#include "src/profile/passes.hpp"
#include "src/profile/subjects.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/training/settings.hpp"

namespace kinglet::detail {
namespace {

template <class T>
void add_passes(std::vector<Benchmark>& rows, const Workload& workload, const Plan& plan,
                const SyntheticProblem<T>& data, InstructionSet set) {
  const LaunchTimer<T> timer(plan, workload.loss, set, data.parameters.data(), data.batch(), {});
  for (const PartGroup& pass : passes_of(timer.parts())) {
    const bool in_layer = pass.layer > 0;
    const std::string label = in_layer ? plan.layers[std::size_t(pass.layer - 1)].name + ": " : "";
    const auto prepare = [=] {
      Subject subject = pass_subject<T>(workload, set, in_pass(pass.stage, pass.layer),
                                        {.first_input_gradient = false});
      subject.label.insert(0, label);
      return subject;
    };
    rows.push_back(
        {fmt::format("{}/{}/{}{}", workload.name, name_of(set),
                     in_layer ? fmt::format("layer:{}/", pass.layer) : "", name_of(pass.stage)),
         prepare});
  }
}

}  // namespace

template <class T>
std::vector<Benchmark> network_benchmarks(const std::string& name,
                                          const NetworkDescription& network, const LossPlan& loss,
                                          BenchmarkOptions options) {
  constexpr std::string_view call = "register_benchmarks";
  const Workload workload{name, network, loss,
                          checked_count(call, "batch_size", options.batch_size)};
  const int threads = resolve_threads(checked_options(call, {options.threads}).threads);
  const Plan plan = make_plan(network);
  check_loss<T>(call, plan, loss);
  check_random_batch(call, plan, workload.batch_size);

  std::vector<Benchmark> rows;
  const SyntheticProblem<T> data(plan, loss, workload.batch_size);
  for (const InstructionSet set : allowed_instruction_sets()) {
    add_passes(rows, workload, plan, data, set);
  }
  for (const int count : std::set{1, threads}) {
    rows.push_back({fmt::format("{}/step/threads:{}", name, count),
                    [=] { return step_subject<T>(workload, count); }});
  }
  rows.push_back({name + "/predict/samples:1", [=] { return prediction_subject<T>(network, 1); }});
  return rows;
}

template std::vector<Benchmark> network_benchmarks<float>(const std::string&,
                                                          const NetworkDescription&,
                                                          const LossPlan&, BenchmarkOptions);
template std::vector<Benchmark> network_benchmarks<double>(const std::string&,
                                                           const NetworkDescription&,
                                                           const LossPlan&, BenchmarkOptions);

}  // namespace kinglet::detail
