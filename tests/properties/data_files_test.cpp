// Generated arrays come back whole from CSV, .npy and IDX files.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <kinglet/csv.hpp>
#include <kinglet/idx.hpp>
#include <kinglet/npy.hpp>

#include "tests/properties/property.hpp"

namespace kinglet::test {
namespace {

// Small whole numbers, or any finite bits.
template <class T>
Array<T> draw_array(int rank, int least_extent) {
  std::vector<std::size_t> shape;
  std::size_t count = 1;
  for (int axis = 0; axis < rank; ++axis) count *= shape.emplace_back(draw(least_extent, 5));
  std::vector<T> values(count);
  for (T& value : values) {
    std::array<unsigned char, sizeof(T)> bytes{};
    for (unsigned char& byte : bytes) byte = static_cast<unsigned char>(draw(0, 255));
    value = std::bit_cast<T>(bytes);
    if (!one_in(2) || !std::isfinite(static_cast<double>(value))) value = T(draw(-99, 99));
  }
  return Array<T>(shape, values);
}

template <class T, class U>
void require_equal(const Array<T>& read, const Array<U>& written) {
  RC_ASSERT(read.shape() == written.shape());
  RC_ASSERT(std::vector<T>(read.begin(), read.end()) ==
            std::vector<T>(written.begin(), written.end()));
}

template <class T>
void check_csv() {
  const Array<T> array = draw_array<T>(2, 1);
  const std::size_t columns = array.shape()[1];
  const std::string separator = draw_from({",", ";", "\t", " ", ", ", "   "});
  const std::string line_end = draw_from({"\n", "\r\n", "\r"});
  const std::string quote = draw_from({"", "\""});
  const char decimal = separator[0] != ',' && columns > 1 && one_in(2) ? ',' : '.';
  std::string text = draw_from({"", "\xef\xbb\xbf"});
  if (one_in(2)) {
    if (one_in(2)) text += "Title" + line_end + line_end;
    for (std::size_t i = 0; i < columns; ++i) {
      text += fmt::format("{0}c{1}{0}{2}", quote, i, i + 1 < columns ? separator : line_end);
    }
  }
  for (std::size_t i = 0; i < array.size(); ++i) {
    // Scientific notation keeps 1,234 from being a matter of doubt.
    std::string number = fmt::format("{}", array[i]);
    if (number.find('.') != std::string::npos) number = fmt::format("{:.16e}", double(array[i]));
    std::ranges::replace(number, '.', decimal);
    text +=
        fmt::format("{0}{1}{0}{2}", quote, number, (i + 1) % columns != 0 ? separator : line_end);
    if ((i + 1) % columns == 0 && one_in(8)) text += draw_from({"", "# a note"}) + line_end;
  }
  // Numbers that start at 0 or go in even steps may be the columns' names.
  const bool may_count_columns = array[0] == 0 && (columns == 1 || array[1] == 1);
  const auto step = [&](std::size_t i) { return double(array[i + 1]) - double(array[i]); };
  RC_PRE(!may_count_columns && (columns < 3 || std::abs(step(1) / step(0) - 1) > 1e-3));
  RC_LOG() << text;
  require_equal(read_csv<T>(std::span(text)), array);
}

template <class T, class Wider>
void check_npy() {
  const Array<T> array = draw_array<T>(draw(0, 3), 0);
  const std::string path = ::testing::TempDir() + fmt::format("kinglet-{}.npy", getpid());
  write_npy(path, array);
  const auto same = read_npy<T>(path);
  const auto wider = read_npy<Wider>(path);
  std::remove(path.c_str());
  require_equal(same, array);
  require_equal(wider, array);
}

template <class T>
void check_idx(char code) {
  const Array<T> array = draw_array<T>(draw(0, 3), 0);
  std::vector<char> file{0, 0, code, static_cast<char>(array.shape().size())};
  const auto append = [&](auto value) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(value)>>(value);
    file.insert(file.end(), bytes.rbegin(), bytes.rend());
  };
  for (const std::size_t extent : array.shape()) append(static_cast<std::uint32_t>(extent));
  for (const T value : array) append(value);
  require_equal(read_idx<T>(file), array);
  require_equal(read_idx<double>(file), array);
}

RC_GTEST_PROP(DataFiles, CsvRoundTrips, ()) {
  draw_from<void (*)()>({check_csv<float>, check_csv<double>, check_csv<std::int64_t>})();
}

RC_GTEST_PROP(DataFiles, NpyRoundTrips, ()) {
  draw_from<void (*)()>({check_npy<float, double>, check_npy<double, double>,
                         check_npy<std::int8_t, float>, check_npy<std::uint32_t, std::int64_t>})();
}

RC_GTEST_PROP(DataFiles, IdxRoundTrips, ()) {
  check_idx<std::uint8_t>(0x08);
  check_idx<std::int16_t>(0x0b);
  check_idx<std::int32_t>(0x0c);
  check_idx<float>(0x0d);
}

}  // namespace
}  // namespace kinglet::test
