#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace kinglet::detail {

// The product of the extents, or nothing if it overflows.
std::optional<std::size_t> element_count(std::span<const std::size_t> shape);

// As in "60000x28x28".
std::string shape_text(std::span<const std::size_t> shape);

}  // namespace kinglet::detail
