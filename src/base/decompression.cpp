#include "src/base/decompression.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

class LimitedSource final : public ByteSource {
 public:
  LimitedSource(std::string path, std::unique_ptr<Decompressor> source, OpenDecompressor reopen,
                const FileLimits& limits)
      : path_(std::move(path)),
        source_(std::move(source)),
        reopen_(std::move(reopen)),
        limits_(limits) {}

  [[nodiscard]] std::optional<std::uint64_t> remaining() const override {
    if (!total_) return std::nullopt;
    return *total_ - std::min(*total_, produced_);
  }

  void expect(std::uint64_t bytes) override { expected_ = std::max(bytes, produced_ + bytes); }

  std::size_t read(std::span<unsigned char> bytes) override {
    const std::size_t count = source_->read(bytes);
    produced_ += count;
    if (total_) return count;
    check_expansion(path_, source_->consumed(), produced_, limits_);
    // A file that ends sooner than this is better described as cut short.
    if (produced_ < mebibyte) return count;
    check_expansion(path_, expected_, expected_, limits_);
    constexpr std::uint64_t usual_expansion = 16;
    if (reopen_ && produced_ / usual_expansion > source_->consumed()) total_ = measure();
    return count;
  }

 private:
  [[nodiscard]] std::uint64_t measure() const {
    const auto trial = reopen_();
    std::vector<unsigned char> scratch(1 << 18);
    std::uint64_t total = 0;
    while (const std::size_t count = trial->read(scratch)) {
      total += count;
      check_expansion(path_, trial->consumed(), total, limits_);
    }
    return total;
  }

  std::string path_;
  std::unique_ptr<Decompressor> source_;
  OpenDecompressor reopen_;
  FileLimits limits_;
  std::uint64_t produced_ = 0;
  std::uint64_t expected_ = 0;
  std::optional<std::uint64_t> total_;
};

}  // namespace

void check_expansion(std::string_view path, std::uint64_t compressed, std::uint64_t expanded,
                     const FileLimits& limits) {
  const std::int64_t most = limits.decompressed_bytes;
  if (std::cmp_greater(expanded, most)) {
    fail_to_read(path, fmt::format("it expands to more than the {} bytes of "
                                   "FileLimits::decompressed_bytes",
                                   most));
  }
  const std::int64_t times = limits.expansion;
  if (expanded > 256 * mebibyte &&
      std::cmp_greater((expanded - 1) / std::max<std::uint64_t>(compressed, 1) + 1, times)) {
    fail_to_read(path, fmt::format("{} of its bytes expand to {}, more than the {} times of "
                                   "FileLimits::expansion",
                                   compressed, expanded, times));
  }
}

std::unique_ptr<ByteSource> limit_expansion(std::string path, std::unique_ptr<Decompressor> source,
                                            OpenDecompressor reopen, const FileLimits& limits) {
  return std::make_unique<LimitedSource>(std::move(path), std::move(source), std::move(reopen),
                                         limits);
}

}  // namespace kinglet::detail
