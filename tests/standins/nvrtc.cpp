#include "tests/standins/nvrtc.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "tests/standins/state.hpp"

namespace kinglet::standin {
namespace {

enum Result { success = 0, invalid_option = 5, compilation = 6, internal_error = 11 };

// Those of NVRTC 13.0.
constexpr int architectures[] = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};

struct Source {
  std::string text;
  std::string log;
  std::string ptx;
  std::string cubin;
};

std::map<std::string, Image>& images() {
  static auto& all = *new std::map<std::string, Image>;
  return all;
}

std::string add_image(const Image& image) {
  std::string bytes = "stand-in image " + std::to_string(images().size());
  images()[bytes] = image;
  return bytes;
}

Result compile(Source& source, int count, const char* const* options) {
  int architecture = architectures[0];
  bool is_ptx = true;
  bool flushes = false;
  for (int index = 0; index < count; ++index) {
    const std::string option = options[index];
    bool known = false;
    for (const int candidate : architectures) {
      for (const char* kind : {"sm_", "compute_"}) {
        if (option != "--gpu-architecture=" + (kind + std::to_string(candidate))) continue;
        architecture = candidate;
        is_ptx = kind[0] == 'c';
        known = true;
      }
    }
    flushes |= option == "--ftz=true";
    // Only what the host's compiler is then made to do.
    for (const char* allowed :
         {"--std=c++17", "--ftz=true", "--fmad=false", "--prec-div=true", "--prec-sqrt=true"}) {
      known |= option == allowed;
    }
    if (known) continue;
    source.log = "unknown option " + option;
    return invalid_option;
  }
  try {
    const auto program = std::make_shared<Program>(Language::cuda, source.text, flushes);
    source.ptx = add_image({program, architecture, true});
    if (!is_ptx) source.cubin = add_image({program, architecture, false});
    return success;
  } catch (const std::runtime_error& error) {
    source.log = error.what();
    return compilation;
  }
}

template <class Body>
Result api(const char* name, Body body) {
  const auto held = lock();
  if (fails(name)) return internal_error;
  body();
  return success;
}

void copy_out(const std::string& text, char* to) { std::memcpy(to, text.c_str(), text.size() + 1); }

}  // namespace

const Image* find_image(const char* bytes) {
  const auto found = images().find(bytes);
  return found != images().end() ? &found->second : nullptr;
}

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names

STANDIN_EXPORT const char* nvrtcGetErrorString(int result) {
  return result == compilation      ? "NVRTC_ERROR_COMPILATION"
         : result == invalid_option ? "NVRTC_ERROR_INVALID_OPTION"
                                    : "NVRTC_ERROR_INTERNAL_ERROR";
}

STANDIN_EXPORT int nvrtcVersion(int* major, int* minor) {
  return api(__func__, [&] {
    *major = 13;
    *minor = 0;
  });
}

STANDIN_EXPORT int nvrtcGetNumSupportedArchs(int* count) {
  return api(__func__, [&] { *count = static_cast<int>(std::size(architectures)); });
}

STANDIN_EXPORT int nvrtcGetSupportedArchs(int* to) {
  return api(__func__, [&] { std::copy(std::begin(architectures), std::end(architectures), to); });
}

STANDIN_EXPORT int nvrtcCreateProgram(void** program, const char* text, const char* /*name*/,
                                      int /*header_count*/, const char* const* /*headers*/,
                                      const char* const* /*header_names*/) {
  return api(__func__, [&] {
    *program = new Source{text, {}, {}, {}};
    ++state().live_objects;
  });
}

STANDIN_EXPORT int nvrtcDestroyProgram(void** program) {
  return api(__func__, [&] {
    delete static_cast<Source*>(*program);
    *program = nullptr;
    --state().live_objects;
  });
}

STANDIN_EXPORT int nvrtcCompileProgram(void* program, int count, const char* const* options) {
  const auto held = lock();
  return fails(__func__) ? internal_error : compile(*static_cast<Source*>(program), count, options);
}

#define STANDIN_OUTPUT(name, member)                                                         \
  STANDIN_EXPORT int name##Size(void* program, std::size_t* size) {                          \
    return api(__func__, [&] { *size = static_cast<Source*>(program)->member.size() + 1; }); \
  }                                                                                          \
  STANDIN_EXPORT int name(void* program, char* to) {                                         \
    return api(__func__, [&] { copy_out(static_cast<Source*>(program)->member, to); });      \
  }
STANDIN_OUTPUT(nvrtcGetProgramLog, log)
STANDIN_OUTPUT(nvrtcGetPTX, ptx)
STANDIN_OUTPUT(nvrtcGetCUBIN, cubin)

// NOLINTEND(readability-identifier-naming)

}  // namespace kinglet::standin
