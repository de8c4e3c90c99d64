#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace kinglet {

/// Where one of a model's named inputs or outputs lies in a sample.
struct ModelPort {
  std::string name;
  std::size_t offset = 0;
  std::size_t size = 0;

  bool operator==(const ModelPort&) const = default;
};

namespace detail {

// Each list is empty, or covers a sample in order.
struct Ports {
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
};

}  // namespace detail
}  // namespace kinglet
