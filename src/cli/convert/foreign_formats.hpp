#pragma once

#include <string>
#include <string_view>

namespace kinglet::detail {

// Throws for a model in another framework's own format, and says how to get ONNX from it.
// `extension` is in lower case.
void refuse_foreign_format(const std::string& path, std::string_view extension);

}  // namespace kinglet::detail
