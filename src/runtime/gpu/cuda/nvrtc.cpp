#include "src/runtime/gpu/cuda/nvrtc.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "src/base/fail.hpp"

namespace kinglet::detail::cuda {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

SharedLibrary load_nvrtc(int version_limit) {
  const std::string chosen = environment("KINGLET_NVRTC");
  if (!chosen.empty()) return {"CUDA: cannot load the NVRTC that KINGLET_NVRTC names", {chosen}};

  const std::string roots[] = {environment("CUDA_HOME"), environment("CUDA_PATH"),
                               "/usr/local/cuda"};
  const int newest = std::clamp(version_limit, Nvrtc::oldest_version, Nvrtc::newest_version);
  std::vector<std::string> files;
  for (int version = newest; version >= Nvrtc::oldest_version; --version) {
    const std::string name = fmt::format("libnvrtc.so.{}", version);
    files.push_back(name);
    for (const std::string& root : roots) {
      if (root.empty()) continue;
      for (const char* folder : {"lib64", "lib"}) {
        files.push_back(fmt::format("{}/{}/{}", root, folder, name));
      }
    }
  }
  return {
      "CUDA: cannot load NVRTC, the run-time compiler; install a CUDA toolkit that is no newer "
      "than the driver, or set KINGLET_NVRTC to the library's file",
      files};
}

}  // namespace

template <class Callee, class... Arguments>
void Nvrtc::call(const Callee& function, Arguments... arguments) const {
  const Status status = function.call(arguments...);
  if (status != 0) fail("CUDA: {} failed with {}", function.symbol, api_.error_text(status));
}

Nvrtc::Nvrtc(int version_limit) : api_{load_nvrtc(version_limit)} {
  // NVRTC loads its companion by bare name, which fails off the loader's path unless it is loaded
  // already. If it is missing here too, the compiler's log says so.
  const std::string& file = api_.library.file();
  const std::size_t slash = file.rfind('/');
  if (slash == std::string::npos) return;
  const std::string companion =
      fmt::format("{}/libnvrtc-builtins.so.{}", file.substr(0, slash), version());
  dlopen(companion.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

std::string Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  call(api_.version, &major, &minor);
  return fmt::format("{}.{}", major, minor);
}

int Nvrtc::target_for(int architecture) const {
  int count = 0;
  call(api_.architecture_count, &count);
  std::vector<int> known(static_cast<std::size_t>(count));
  call(api_.architectures, known.data());
  std::erase_if(known, [&](int candidate) { return candidate > architecture; });
  if (!known.empty()) return *std::max_element(known.begin(), known.end());
  fail("CUDA: this GPU (sm_{}) is too old for NVRTC {}; set KINGLET_NVRTC to an older one",
       architecture, version());
}

Compilation Nvrtc::compile(const std::string& source, int architecture,
                           const std::vector<std::string>& more_options) const {
  const int target = target_for(architecture);
  const bool native = target == architecture;
  const std::string target_option =
      fmt::format("--gpu-architecture={}_{}", native ? "sm" : "compute", target);
  // Arithmetic as written, with subnormals flushed as on the CPU.
  std::vector<const char*> options = {target_option.c_str(), "--std=c++17",     "--ftz=true",
                                      "--fmad=false",        "--prec-div=true", "--prec-sqrt=true"};
  for (const std::string& option : more_options) options.push_back(option.c_str());

  Handle program = nullptr;
  call(api_.create_program, &program, source.c_str(), "kinglet.cu", 0, nullptr, nullptr);
  const std::unique_ptr<Handle, Status (*)(Handle*)> owner(&program, api_.destroy_program.call);
  const auto fetch = [&](const auto& get_size, const auto& get) {
    std::size_t size = 0;
    call(get_size, program, &size);
    std::string bytes(size, '\0');
    call(get, program, bytes.data());
    return bytes;
  };
  const auto without_terminator = [](const std::string& text) {
    return text.substr(0, text.find('\0'));
  };

  const Status status =
      api_.compile.call(program, static_cast<int>(options.size()), options.data());
  Compilation result;
  result.log = without_terminator(fetch(api_.log_size, api_.log));
  if (status != 0) {
    fail("CUDA: {} failed with {}:\n{}", api_.compile.symbol, api_.error_text(status), result.log);
  }
  result.ptx = without_terminator(fetch(api_.ptx_size, api_.ptx));
  if (native) result.cubin = fetch(api_.cubin_size, api_.cubin);
  return result;
}

}  // namespace kinglet::detail::cuda
