#pragma once

#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/detail/network_description.hpp>
#include <kinglet/file_limits.hpp>
#include <kinglet/model_port.hpp>
#include <optional>
#include <string>
#include <vector>

namespace kinglet::detail {

// A network and its weights, for code that does not know the network's type.
template <class T>
struct BasicStoredModel {
  NetworkDescription network;
  std::vector<T> values;  // Plan::stored_count() of them, in the plan's order
  bool is_double = false;
  std::vector<std::string> classes = {};  // a classifier's labels, by output
  std::optional<double> sample_rate = {};
  Ports ports = {};
};

using StoredModel = BasicStoredModel<double>;

// Reads a model or a checkpoint that Kinglet wrote. The network has passed its shape rules and the
// limits. A user's own layer is refused by name.
template <class T = double>
BasicStoredModel<T> read_model_file(const FileOrBytes& source, const FileLimits& limits = {});

// The same from memory. Messages call the bytes `name`.
StoredModel read_model_bytes(const void* bytes, std::size_t size, const std::string& name,
                             const FileLimits& limits = {});

// Replaces the file in one step: it is whole, old or new, whatever happens.
void write_model_file(const StoredModel& model, const std::string& path);

}  // namespace kinglet::detail
