#include "src/runtime/gpu/metal/library.hpp"

#include "src/base/fail.hpp"

namespace kinglet::detail::metal {
namespace {

constexpr Unsigned language_version_3_1 = (3 << 16) + 1;
constexpr Integer safe_math_mode = 0;
constexpr Integer precise_functions = 1;

Object new_compile_options() {
  Id blank = send<Id>(runtime().class_named("MTLCompileOptions"), "alloc");
  Object options(send<Id>(blank, "init"));
  if (!options) fail("Metal: init failed for MTLCompileOptions");
  send(options.get(), "setLanguageVersion:", language_version_3_1);
  // Fast math is the default, and it assumes that nothing is NaN. macOS 15 renamed the switch.
  if (responds_to(options.get(), "setMathMode:") &&
      responds_to(options.get(), "setMathFloatingPointFunctions:")) {
    send(options.get(), "setMathMode:", safe_math_mode);
    send(options.get(), "setMathFloatingPointFunctions:", precise_functions);
  } else {
    send(options.get(), "setFastMathEnabled:", false);
  }
  return options;
}

void check_geometry(Id pipeline, const std::string& entry, Unsigned needed) {
  const auto width = send<Unsigned>(pipeline, "threadExecutionWidth");
  if (width != warp_size) {
    fail("Metal: this GPU runs {} in SIMD groups of {} threads, and Kinglet needs {}", entry, width,
         warp_size);
  }
  const auto limit = send<Unsigned>(pipeline, "maxTotalThreadsPerThreadgroup");
  if (limit < needed) {
    fail("Metal: this GPU gives {} at most {} threads in a group, and Kinglet needs {}", entry,
         limit, needed);
  }
}

}  // namespace

Library::Library(Id device, const std::string& source) : device_(retained(device)) {
  const AutoreleasePool pool;
  Id error = nullptr;
  library_.reset(send<Id>(device, "newLibraryWithSource:options:error:", new_string(source).get(),
                          new_compile_options().get(), &error));
  // Warnings set `error` too.
  if (!library_) fail("Metal: newLibraryWithSource failed:\n{}", description_of(error));
}

Id Library::pipeline(const std::string& entry, Unsigned threads) {
  const std::lock_guard lock(mutex_);
  Object& known = pipelines_[entry];
  if (!known) known = new_pipeline(entry);
  check_geometry(known.get(), entry, threads);
  return known.get();
}

Object Library::new_pipeline(const std::string& entry) const {
  const AutoreleasePool pool;
  const Object function(send<Id>(library_.get(), "newFunctionWithName:", new_string(entry).get()));
  if (!function) fail("Metal: newFunctionWithName found no {}", entry);
  Id error = nullptr;
  Object pipeline(send<Id>(device_.get(),
                           "newComputePipelineStateWithFunction:error:", function.get(), &error));
  if (!pipeline) {
    fail("Metal: newComputePipelineStateWithFunction failed for {}:\n{}", entry,
         description_of(error));
  }
  return pipeline;
}

}  // namespace kinglet::detail::metal
