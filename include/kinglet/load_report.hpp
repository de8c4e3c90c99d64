#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace kinglet {

/// One module of a file, and the layer that `load` gave it to.
struct LoadedModule {
  std::string name;       ///< in the file, such as "encoder.fc1"
  int layer = 0;          ///< counted as in `summary`
  bool is_guess = false;  ///< whether the file could as well mean another place
  std::string text;       ///< all of this in one line, with the reason for a guess
};

/// How `load` paired a file with the layers, in the network's order.
struct LoadReport {
  std::vector<LoadedModule> modules;

  /// A line for each module.
  [[nodiscard]] std::string text() const;
};

std::ostream& operator<<(std::ostream& stream, const LoadReport& report);

}  // namespace kinglet
