#include "src/data/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"

namespace kinglet::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

class DictionaryParser {
 public:
  DictionaryParser(std::string_view path, std::string_view text, const FileLimits& limits)
      : path_(path), text_(text), most_dimensions_(limits.rank) {}

  StoredArray parse() {
    std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
    require("{");
    while (!take("}")) {
      const std::string_view key = string();
      if (missing.erase(key) == 0) refuse("has an unknown or repeated key, " + in_quotes(key));
      require(":");
      if (key == "descr") parse_type();
      if (key == "shape") parse_shape();
      if (key == "fortran_order") array_.is_column_major = boolean();
      if (!take(",") && !is_next("}")) expected("a comma");
    }
    if (!missing.empty()) refuse("lacks the key " + in_quotes(*missing.begin()));
    skip_spaces();
    if (!text_.empty()) expected("its end");
    return array_;
  }

 private:
  void skip_spaces() {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size()));
  }

  bool is_next(std::string_view token) {
    skip_spaces();
    return text_.starts_with(token);
  }

  bool take(std::string_view token) {
    if (!is_next(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  void require(std::string_view token) {
    if (!take(token)) expected(in_quotes(token));
  }

  bool boolean() {
    if (take("True")) return true;
    if (!take("False")) expected("True or False");
    return false;
  }

  std::string_view string() {
    if (!is_next("'") && !is_next("\"")) expected("a string");
    const std::size_t end = text_.find(text_[0], 1);
    if (end == std::string_view::npos) expected("a string");
    const std::string_view result = text_.substr(1, end - 1);
    text_.remove_prefix(end + 1);
    return result;
  }

  void parse_type() {
    if (is_next("[")) fail_to_read(path_, "it holds records; save each field as an array");
    const std::string_view whole = string();
    std::string_view code = whole;
    array_.is_big_endian = code.starts_with('>') ||
                           (std::endian::native == std::endian::big && !code.starts_with('<'));
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    constexpr NumberType types[] = {{'b', 1},
                                    {'i', 1},
                                    {'i', 2},
                                    {'i', 4},
                                    {'i', 8},
                                    {'u', 1},
                                    {'u', 2},
                                    {'u', 4},
                                    {'u', 8},
                                    {'f', 2},
                                    {'f', 4},
                                    {'f', 8},
                                    {'f', sizeof(long double)}};
    for (const NumberType& type : types) {
      array_.type = type;
      if (code == type.kind + std::to_string(type.size)) return;
    }
    std::string_view what = "values";
    if (code.starts_with('O')) what = "pickled Python objects";
    if (code.starts_with('c')) what = "complex numbers";
    if (code.starts_with('U') || code.starts_with('S')) what = "strings";
    if (code.starts_with('M') || code.starts_with('m')) what = "dates or times";
    fail_to_read(path_, fmt::format("it holds {} of the dtype {}; convert them to a real type, as "
                                    "with astype(np.float32), before saving",
                                    what, in_quotes(whole)));
  }

  void parse_shape() {
    require("(");
    while (!take(")")) {
      if (std::ssize(array_.shape) >= most_dimensions_) {
        refuse(
            fmt::format("gives more than the {} dimensions of FileLimits::rank", most_dimensions_));
      }
      const auto [end, error] =
          std::from_chars(text_.data(), text_.data() + text_.size(), array_.shape.emplace_back());
      if (error != std::errc()) expected("an extent");
      text_.remove_prefix(static_cast<std::size_t>(end - text_.data()));
      take("L");  // from Python 2
      if (!take(",") && !is_next(")")) expected("a comma");
    }
  }

  [[noreturn]] void expected(const std::string& what) const {
    refuse(fmt::format("is damaged: it should have {} at \"{}\"", what, printable(text_, 30)));
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    fail_to_read(path_, "its header " + cause);
  }

  std::string_view path_;
  std::string_view text_;
  std::int64_t most_dimensions_;
  StoredArray array_;
};

}  // namespace

StoredArray read_npy_header(std::string_view path, ByteSource& source, const FileLimits& limits) {
  std::string header;
  // In steps, so that a false length takes no memory.
  const auto read_to = [&](std::size_t end) {
    while (header.size() < end) {
      std::string step(std::min<std::size_t>(end - header.size(), 1 << 16), 0);
      const std::size_t received = source.read(as_unsigned(step));
      header.append(step, 0, received);
      if (received != step.size()) return false;
    }
    return true;
  };
  const auto require = [&](std::size_t end) {
    if (read_to(end)) return;
    fail_to_read(path, fmt::format("it ends inside the .npy header, at byte {}", header.size()));
  };

  read_to(magic.size());
  if (header.empty()) fail_to_read(path, "it is empty");
  if (!magic.starts_with(header)) {
    read_to(32);
    refuse_other_formats(path, header);
    fail_to_read(path, R"(it is not an .npy file: it does not start with "\x93NUMPY")");
  }
  require(8);
  const auto byte = [&](std::size_t at) { return std::size_t{as_unsigned(header)[at]}; };
  if (byte(6) < 1 || byte(6) > 3 || byte(7) != 0) {
    fail_to_read(path, fmt::format("it has version {}.{} of the .npy format, not 1.0, 2.0 or 3.0",
                                   byte(6), byte(7)));
  }
  const std::size_t start = byte(6) == 1 ? 10 : 12;
  require(start);
  std::size_t length = 0;
  for (std::size_t at = start; at-- > 8;) length = length << 8 | byte(at);
  if (const std::int64_t most = limits.header_bytes; std::cmp_greater(length, most)) {
    fail_to_read(path, fmt::format("its header claims {} bytes, more than the {} of "
                                   "FileLimits::header_bytes",
                                   length, most));
  }
  require(start + length);
  return DictionaryParser(path, std::string_view(header).substr(start), limits).parse();
}

std::string npy_header(const StoredArray& array) {
  std::string extents;
  for (const std::size_t extent : array.shape) {
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  }
  if (array.shape.size() == 1) extents += ',';
  const char order = array.type.size == 1 ? '|' : (array.is_big_endian ? '>' : '<');
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}), }}",
                                 order, array.type.kind, array.type.size,
                                 array.is_column_major ? "True" : "False", extents);
  constexpr std::size_t start = 10;
  constexpr std::size_t alignment = 64;
  text.append(alignment - 1 - (start + text.size()) % alignment, ' ');
  text += '\n';
  const std::string numbers{1, 0, static_cast<char>(text.size()),
                            static_cast<char>(text.size() >> 8)};
  return std::string(magic) + numbers + text;
}

}  // namespace kinglet::detail
