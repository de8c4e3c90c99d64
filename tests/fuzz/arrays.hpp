#pragma once

// What must hold of any array that a reader has accepted.

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <kinglet/array.hpp>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/file_limits.hpp>
#include <numeric>
#include <span>

#include "tests/fuzz/harness.hpp"

namespace kinglet::fuzz {

template <class First, class Second>
bool are_equal(const Array<First>& first, const Array<Second>& second) {
  return first.shape() == second.shape() && std::ranges::equal(first, second, [](auto a, auto b) {
           const auto x = static_cast<double>(a);
           const auto y = static_cast<double>(b);
           return x == y || (std::isnan(x) && std::isnan(y));
         });
}

using Source = const detail::FileOrBytes&;

// One gzip member. Mutation alone would never get past the checksum.
inline std::string gzipped(std::string_view input) {
  z_stream stream{};
  require(deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK,
          "zlib works");
  std::string plain(input);
  std::string packed(2 * input.size() + 64, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib works");
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

// Sanitizers make large arrays slow, and the default limits have tests of their own.
inline constexpr FileLimits small_data{.decompressed_bytes = 1 << 20};

// `read(T{}, source)` returns an Array<T>. It gets the input in memory, then gzipped in a file.
template <class Read>
void check_reader(std::string_view input, const Read& read) {
  static const ScratchFile file;
  const auto reals = unless_refused([&] { return read(double{}, std::span(input)); });
  if (reals) {
    const auto& shape = reals->shape();
    require(
        std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()) == reals->size(),
        "an array's shape agrees with its size");
    const auto integers = unless_refused([&] { return read(short{}, std::span(input)); });
    require(!integers || are_equal(*reals, *integers), "a value that does not fit is refused");
  }
  const bool is_packed = input.starts_with("\x1f\x8b") || input.starts_with("PK");
  const std::string path = is_packed ? file.holding(input) : file.holding(gzipped(input));
  const auto again = unless_refused([&] { return read(double{}, path); });
  require(reals ? again && are_equal(*reals, *again) : !again, "a file and gzip change nothing");
}

}  // namespace kinglet::fuzz
