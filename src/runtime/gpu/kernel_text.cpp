#include "src/runtime/gpu/kernel_text.hpp"

#include <algorithm>
#include <string_view>

#include "src/base/fail.hpp"
#include "src/runtime/gpu/kernel_files.hpp"

namespace kinglet::detail {
namespace {

std::string_view text_of(std::string_view path) {
  for (const KernelFile& file : kernel_files()) {
    if (file.path == path) return file.text;
  }
  fail("The kernels include {}, which is not among their files", path);
}

void append_file(std::string& to, std::string_view path) {
  constexpr std::string_view directive = "#include \"";
  for (std::string_view rest = text_of(path); !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.starts_with(directive)) {
      line.remove_prefix(directive.size());
      append_file(to, line.substr(0, line.find('"')));
    } else {
      to.append(line.substr(0, line.find("//"))).push_back('\n');  // no compiler needs comments
    }
  }
}

}  // namespace

std::string kernel_text(Device device) {
  if (device == Device::cpu) fail("The CPU's kernels are compiled into the library, not from text");
  std::string text;
  append_file(text, device == Device::cuda ? "kernels/lanes/cuda.h" : "kernels/lanes/metal.h");
  for (const char* path : {"kernels/tile/tile.h", "kernels/tile/all.h", "kernels/gpu/all.h",
                           "kernels/math/operators.h"}) {
    append_file(text, path);
  }
  return text;
}

}  // namespace kinglet::detail
