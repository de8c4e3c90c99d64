#include "tests/gpu/workload_sources.hpp"

#include <algorithm>

#include "src/cli/networks/loss_samplers.hpp"
#include "src/graph/make_plan.hpp"
#include "src/runtime/gpu/source.hpp"

namespace kinglet::test {

std::string training_source(const detail::Workload& workload, Device device, int real_bytes) {
  const detail::Plan plan = detail::make_plan(workload.network);
  const detail::Schedule schedule =
      detail::make_schedule(plan, workload.loss, detail::training_passes,
                            detail::gpu_machine(plan, real_bytes, workload.batch_size));
  return detail::make_source(plan, schedule, device, real_bytes).text;
}

std::vector<detail::Workload> EachWorkload::all() {
  std::vector<detail::Workload> all = detail::workloads();
  all.insert(all.end(), detail::layer_samplers().begin(), detail::layer_samplers().end());
  all.insert(all.end(), detail::loss_samplers().begin(), detail::loss_samplers().end());
  return all;
}

std::string EachWorkload::name_of(const testing::TestParamInfo<detail::Workload>& test) {
  std::string name = test.param.name;
  std::replace(name.begin(), name.end(), ' ', '_');
  return name;
}

}  // namespace kinglet::test
