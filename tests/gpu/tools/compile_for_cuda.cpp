// Usage: compile_for_cuda WORKLOAD FOLDER
// Writes the source of a workload's training step and its machine code for sm_90 into the folder.
// For each launch of a step, it prints the entry, its FLOPs for a sample and its working warps.

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "src/base/fail.hpp"
#include "src/cli/networks/burgers.hpp"
#include "src/cli/networks/workloads.hpp"
#include "src/graph/make_plan.hpp"
#include "src/objective/lower.hpp"
#include "src/objective/tracer.hpp"
#include "src/runtime/gpu/cuda/nvrtc.hpp"
#include "src/runtime/gpu/source.hpp"

namespace kinglet::detail {
namespace {

Plan burgers_plan() {
  const BurgersFit<float> fit({}, {}, 1);
  const auto residual = [&](auto point) { return fit.squared_residual(point); };
  Trace trace;
  Tracer tracer(trace, false);
  const AnyVector result =
      call_objective(residual, Tracing::make<2>(tracer.arguments(std::array{2})[0], {}));
  trace.result = tracer.node_of(result.elements);
  trace.result_size = result.size;
  return lower(trace, {true}).plan;
}

void write_file(const std::string& path, const std::string& bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes).flush()) fail("cannot write {}", path);
}

void compile_step(const Plan& plan, const std::optional<LossPlan>& loss, std::size_t batch,
                  const std::string& stem) {
  const Schedule schedule =
      make_schedule(plan, loss, training_passes, gpu_machine(plan, sizeof(float), batch));
  const GpuSource source = make_source(plan, schedule, Device::cuda, sizeof(float));
  write_file(stem + ".cu", source.text);
  const cuda::Compilation compiled = cuda::Nvrtc().compile(source.text, 90, {"--no-cache"});
  if (!compiled.log.empty()) fail("NVRTC warns:\n{}", compiled.log);
  if (compiled.ptx.find(".f64") != std::string::npos) fail("a model of float computes in double");
  write_file(stem + ".cubin", compiled.cubin);

  // A tile that is not full has at least its share of the warps at work.
  const int panels = divide_up(static_cast<int>(batch), warp_size);
  for (int left = panels; left > 0; left -= schedule.tile_panels) {
    const double filled = 1.0 * std::min(left, schedule.tile_panels) / schedule.tile_panels;
    for (std::size_t i = 0; i < source.tile.size(); ++i) {
      const GpuSource::Products products = source.products[i];
      fmt::print("{} {} {}\n", source.tile[i].entry,
                 products.flops * filled * schedule.tile_panels / panels,
                 static_cast<int>(products.warps * filled));
    }
  }
  const int chunks = divide_up(static_cast<int>(plan.parameter_count),
                               static_cast<int>(gpu_chunk_size(plan.parameter_count)));
  for (const Dispatch& each : source.update_dispatches(chunks)) fmt::print("{} 0 0\n", each.entry);
}

}  // namespace
}  // namespace kinglet::detail

int main(int argc, char** argv) try {
  namespace detail = kinglet::detail;
  if (argc != 3) detail::fail("Usage: compile_for_cuda WORKLOAD FOLDER");
  const std::string name = argv[1];
  const std::string stem = fmt::format("{}/{}", argv[2], name);
  if (name == "burgers") {
    detail::compile_step(detail::burgers_plan(), std::nullopt, detail::burgers_points, stem);
  } else {
    const detail::Workload& workload = detail::workload(name);
    detail::compile_step(make_plan(workload.network), workload.loss, workload.batch_size, stem);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
