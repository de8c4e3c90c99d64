#pragma once

#include <functional>

#include "src/base/byte_source.hpp"

namespace kinglet::detail {

class Decompressor : public ByteSource {
 public:
  // Any length that a compressed file states is only a claim.
  [[nodiscard]] std::optional<std::uint64_t> remaining() const final { return std::nullopt; }

  // At least as many compressed bytes as the contents so far came from.
  [[nodiscard]] virtual std::uint64_t consumed() const = 0;
};

using OpenDecompressor = std::function<std::unique_ptr<Decompressor>()>;

std::unique_ptr<Decompressor> open_gzip(std::string path, std::unique_ptr<ByteSource> compressed);

// Throws if `compressed` bytes may not expand to `expanded`.
void check_expansion(std::string_view path, std::uint64_t compressed, std::uint64_t expanded,
                     const FileLimits& limits);

// Holds `source` to the limits. Data that expands much more than is usual is first run through to
// its end by a second decompressor from `reopen`, if there is one, and nothing of that is kept. So
// a small file cannot fill the memory before it turns out to be a bomb, corrupt or cut short.
std::unique_ptr<ByteSource> limit_expansion(std::string path, std::unique_ptr<Decompressor> source,
                                            OpenDecompressor reopen, const FileLimits& limits);

}  // namespace kinglet::detail
