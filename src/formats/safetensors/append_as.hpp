#pragma once

#include <cstring>
#include <span>
#include <string>

namespace kinglet::detail {

// Appends the bytes that each value has as a `Stored`.
template <class Stored, class Value>
void append_as(std::span<const Value> values, std::string& bytes) {
  std::size_t place = bytes.size();
  bytes.resize(place + values.size() * sizeof(Stored));
  for (const Value value : values) {
    const auto stored = static_cast<Stored>(value);
    std::memcpy(&bytes[place], &stored, sizeof(Stored));
    place += sizeof(Stored);
  }
}

}  // namespace kinglet::detail
