#pragma once

// The reader of each format, and what they share.

#include <initializer_list>
#include <kinglet/file_limits.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "src/formats/amps/layers.hpp"
#include "src/formats/safetensors/json.hpp"

namespace kinglet::detail::amps {

struct Amp {
  int channels = 1;  // of its input
  Layers layers = {};
  std::optional<double> sample_rate = {};
};

Amp read_nam(const JsonValue& root, const FileLimits& limits);
Amp read_rtneural(const JsonValue& root, const FileLimits& limits);
Amp read_guitarml(const JsonValue& root, const FileLimits& limits);

// The member, unless it is missing or null.
std::optional<JsonValue> given(const JsonValue& object, const std::string& key);

// A whole number above 0.
int size_from(const JsonValue& value);
int size_from(const JsonValue& object, const std::string& key, int usual);

// True, false, or a count from 0.
int count_from(const JsonValue& value);

// Nested lists of exactly this shape, in row-major order.
Numbers tensor_from(const JsonValue& value, std::initializer_list<int> shape);

// Before so many of a file's layers are built.
void check_layer_count(std::size_t count, const FileLimits& limits);

// Refuses any other member that is not null or false: it might change what the network computes.
void check_members(const JsonValue& object, std::initializer_list<std::string_view> known);

// Throws "`where` is `what`, which is not supported", and what is.
[[noreturn]] void refuse_choice(const JsonValue& text, std::string_view supported);

}  // namespace kinglet::detail::amps
