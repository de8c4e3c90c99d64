#pragma once

#include <kinglet/count.hpp>

namespace kinglet {

/// What a file may ask for before it is refused. Raise a limit for a file that you trust.
struct FileLimits {
  /// The size of a file's header. One in JSON may hold one value for every 16 of these bytes.
  Count header_bytes = 4 << 20;
  /// The depth of layers that hold others, such as `Block` and `Residual`.
  Count nesting = 32;
  /// The dimensions of one tensor.
  Count rank = 16;
  /// The working memory that the file's network needs for one sample.
  Count workspace_bytes = 64 << 20;
  /// The layers of the file's network.
  Count layers = 4096;
  /// The operations in all of its activations together.
  Count operations = 32768;
  /// What a gzip file, or one array of an .npz file, expands to.
  Count decompressed_bytes = 16LL << 30;
  /// How many times its own size compressed data expands to, once that is over 256 MiB.
  Count expansion = 200;
  /// The length of one row of a CSV file.
  Count line_bytes = 16 << 20;
  /// The cells in one row of a CSV file.
  Count columns = 1 << 18;
};

}  // namespace kinglet
