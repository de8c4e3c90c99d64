#pragma once

#include <string>
#include <vector>

#include "src/runtime/gpu/cuda/api.hpp"
#include "src/runtime/gpu/shared_library.hpp"

namespace kinglet::detail::cuda {

struct Compilation {
  std::string cubin;  // empty for a GPU that this NVRTC does not know: the driver takes the PTX
  std::string ptx;
  std::string log;
};

// NVIDIA's run-time compiler, which needs neither a GPU nor its driver.
class Nvrtc {
 public:
  static constexpr int oldest_version = 12;
  static constexpr int newest_version = 13;

  // Loads the file that KINGLET_NVRTC names. Without that, takes the newest version up to
  // `version_limit` on the loader's path, or under CUDA_HOME, CUDA_PATH or /usr/local/cuda.
  explicit Nvrtc(int version_limit = newest_version);

  // `architecture` is 90 for sm_90. A failure carries the log.
  [[nodiscard]] Compilation compile(const std::string& source, int architecture,
                                    const std::vector<std::string>& more_options = {}) const;

  // The newest architecture that this NVRTC knows and that GPU can run. Throws if there is none.
  [[nodiscard]] int target_for(int architecture) const;

 private:
  struct Api {
    SharedLibrary library;
    KINGLET_NVRTC_FUNCTIONS(KINGLET_CUDA_MEMBER)
    const char* (*error_text)(Status) =
        library.function<const char*(Status)>("nvrtcGetErrorString");
  };

  template <class Callee, class... Arguments>
  void call(const Callee& function, Arguments... arguments) const;
  [[nodiscard]] std::string version() const;

  Api api_;
};

}  // namespace kinglet::detail::cuda
