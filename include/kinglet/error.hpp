#pragma once

#include <stdexcept>

namespace kinglet {

/// Everything the library throws, apart from std::bad_alloc.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kinglet
