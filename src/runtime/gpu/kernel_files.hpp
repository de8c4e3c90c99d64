#pragma once

#include <span>
#include <string_view>

namespace kinglet::detail {

struct KernelFile {
  std::string_view path;  // as an #include names it
  std::string_view text;
};

// Every file of kernels/, as it was when the library was built.
std::span<const KernelFile> kernel_files();

}  // namespace kinglet::detail
