#include "src/model/make_executor.hpp"

#include "src/runtime/cpu/cpu_executor.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/runtime/gpu/gpu_executor.hpp"

namespace kinglet::detail {

template <class T>
std::unique_ptr<Executor<T>> make_executor(const Plan& plan, const std::optional<LossPlan>& loss,
                                           ExecutorOptions options) {
  if (options.device != Device::cpu) return make_gpu_executor<T>(plan, loss, options.device);
  return make_cpu_executor<T>(plan, loss,
                              {resolve_threads(options.threads), chosen_instruction_set()});
}

template std::unique_ptr<Executor<float>> make_executor(const Plan&, const std::optional<LossPlan>&,
                                                        ExecutorOptions);
template std::unique_ptr<Executor<double>> make_executor(const Plan&,
                                                         const std::optional<LossPlan>&,
                                                         ExecutorOptions);

}  // namespace kinglet::detail
