#pragma once

#include <iosfwd>
#include <kinglet/model.hpp>
#include <string>

namespace kinglet {
namespace detail {

std::string summary_of(const NetworkDescription& network);
void print_summary(const NetworkDescription& network);
void print_summary(const NetworkDescription& network, std::ostream& stream);

}  // namespace detail

/// A table of the model's layers, with their shapes, parameters and FLOPs.
template <Network Net, detail::Precision T>
[[nodiscard]] std::string summary_text(const Model<Net, T>& /*model*/) {
  return detail::summary_of(detail::describe<Net>());
}

/// Prints that table to `std::cout`.
template <Network Net, detail::Precision T>
void summary(const Model<Net, T>& /*model*/) {
  detail::print_summary(detail::describe<Net>());
}

/// Prints that table to a stream.
template <Network Net, detail::Precision T>
void summary(const Model<Net, T>& /*model*/, std::ostream& stream) {
  detail::print_summary(detail::describe<Net>(), stream);
}

}  // namespace kinglet
