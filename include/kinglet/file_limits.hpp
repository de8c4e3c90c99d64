#pragma once

#include <kinglet/count.hpp>

namespace kinglet {

/// What a model file may ask for before it is refused. Raise a limit for a file that you trust.
struct FileLimits {
  /// The size of a file's JSON header. It may hold one JSON value for every 16 of these bytes.
  Count header_bytes = 4 << 20;
  /// The depth of `Residual` layers inside one another.
  Count nesting = 32;
  /// The dimensions of one tensor.
  Count rank = 16;
  /// The working memory that the file's network needs for one sample.
  Count workspace_bytes = 64 << 20;
  /// The layers of the file's network.
  Count layers = 4096;
  /// The operations in all of its activations together.
  Count operations = 32768;
};

}  // namespace kinglet
