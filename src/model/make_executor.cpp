#include "src/model/make_executor.hpp"

#include <algorithm>
#include <cstdint>

#include "src/base/fail.hpp"
#include "src/runtime/cpu/cpu_executor.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/runtime/gpu/gpu_executor.hpp"

namespace kinglet::detail {

std::size_t checked_count(std::string_view call, std::string_view name, Count count) {
  const std::int64_t value = count;
  if (value < 0) fail("{}: {} is {}, but must not be negative", call, name, value);
  return static_cast<std::size_t>(value);
}

ExecutorOptions checked_options(std::string_view call, ExecutionOptions options) {
  constexpr std::size_t most_threads = 1024;
  const std::size_t threads = checked_count(call, "threads", options.threads);
  return {.threads = static_cast<int>(std::min(threads, most_threads)),
          .device = options.device,
          .direct_convolution = options.direct_convolution};
}

template <class T>
std::unique_ptr<Executor<T>> make_executor(const Plan& plan, const std::optional<LossPlan>& loss,
                                           ExecutorOptions options) {
  if (options.device != Device::cpu) return make_gpu_executor<T>(plan, loss, options.device);
  return make_cpu_executor<T>(plan, loss,
                              {.threads = resolve_threads(options.threads),
                               .set = chosen_instruction_set(),
                               .direct_convolution = options.direct_convolution});
}

template std::unique_ptr<Executor<float>> make_executor(const Plan&, const std::optional<LossPlan>&,
                                                        ExecutorOptions);
template std::unique_ptr<Executor<double>> make_executor(const Plan&,
                                                         const std::optional<LossPlan>&,
                                                         ExecutorOptions);

}  // namespace kinglet::detail
