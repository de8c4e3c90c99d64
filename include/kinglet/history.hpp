#pragma once

#include <cstddef>
#include <vector>

namespace kinglet {

/// One epoch of `Trainer::fit`.
struct Epoch {
  std::size_t number = 0;  ///< counted from 1, over all of the Trainer's calls
  double loss = 0;         ///< the mean over samples, each before the update of its batch
  double seconds = 0;      ///< of wall-clock time
};

/// What one call of `Trainer::fit` did.
struct History {
  std::vector<Epoch> epochs = {};
};

}  // namespace kinglet
