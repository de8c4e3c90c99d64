#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <kinglet/idx.hpp>
#include <limits>
#include <random>
#include <span>
#include <tuple>

#include "tests/io/files.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
std::vector<T> values_of(const Bytes& contents) {
  const auto array = read_idx<T>(TemporaryFile(contents).path());
  return {array.begin(), array.end()};
}

// The Error's message, which must name the file.
template <class T = float>
std::string error_of(const std::string& path) {
  std::string message = error_from([&] { static_cast<void>(read_idx<T>(path)); });
  EXPECT_THAT(message, HasSubstr(path));
  return message;
}

template <class T = float>
std::string error_of(const Bytes& contents) {
  return error_of<T>(TemporaryFile(contents).path());
}

Bytes two_by_three() { return idx_header(0x08, {2, 3}) + Bytes{0, 1, 2, 127, 128, 255}; }
const auto its_values = ElementsAre(0, 1, 2, 127, 128, 255);

Bytes one_double(unsigned char first, unsigned char second) {
  return idx_header(0x0e, {1}) + Bytes{first, second, 0, 0, 0, 0, 0, 0};
}

TEST(Array, IsAContiguousRangeWithAShape) {
  Array<int> array({2, 2}, {1, 2, 3, 4});
  for (int& value : array) value *= 2;
  EXPECT_THAT(array.shape(), ElementsAre(2, 2));
  EXPECT_EQ(std::span(array).size(), 4U);
  EXPECT_EQ(std::span(std::as_const(array)).back(), 8);
  EXPECT_EQ(array.data(), &array[0]);
  EXPECT_THAT(error_from([] { Array<int>({2, 3}, {1, 2}); }),
              HasSubstr("2 values do not make the shape 2x3"));
}

TEST(ReadIdx, ReadsPlainAndGzipByContent) {
  for (const Bytes& contents : {two_by_three(), gzip(two_by_three())}) {
    const TemporaryFile file(contents);
    EXPECT_THAT(read_idx<float>(file.path()).shape(), ElementsAre(2, 3));
    EXPECT_THAT(read_idx<int>(file.path().c_str()), its_values);
    EXPECT_THAT(read_idx<std::uint8_t>(std::string_view(file.path().native())), its_values);
  }
}

TEST(ReadIdx, DecodesEveryElementType) {
  EXPECT_THAT(values_of<int>(idx_header(0x09, {2}) + Bytes{0x80, 0x7f}), ElementsAre(-128, 127));
  EXPECT_THAT(values_of<int>(idx_header(0x0b, {2}) + Bytes{1, 2, 0xff, 0xfe}),
              ElementsAre(258, -2));
  EXPECT_THAT(values_of<std::int64_t>(idx_header(0x0c, {2}) + Bytes{1, 2, 3, 5, 0x80, 0, 0, 0}),
              ElementsAre(0x01020305, -2147483648));
  EXPECT_THAT(values_of<float>(idx_header(0x0d, {1}) + Bytes{0xc0, 0x20, 0, 0}),
              ElementsAre(-2.5F));
  EXPECT_THAT(values_of<double>(idx_header(0x0e, {1}) +
                                Bytes{0x3f, 0xb9, 0x99, 0x99, 0x99, 0x99, 0x99, 0x9a}),
              ElementsAre(0.1));
}

TEST(ReadIdx, ReadsEmptyArraysAndScalars) {
  const TemporaryFile empty(idx_header(0x08, {0xffffffff, 0xffffffff, 0xffffffff, 0}));
  EXPECT_TRUE(read_idx<float>(empty.path()).empty());
  EXPECT_THAT(values_of<int>(idx_header(0x08, {}) + Bytes{7}), ElementsAre(7));
}

TEST(ReadIdx, RefusesValuesThatDoNotFit) {
  EXPECT_THAT(error_of<std::int8_t>(two_by_three()),
              HasSubstr("element 4 is 128, which does not fit int8_t"));
  EXPECT_THAT(error_of<unsigned>(idx_header(0x09, {1}) + Bytes{0xff}),
              HasSubstr("is -1, which does not fit uint32_t"));
  EXPECT_THAT(error_of<int>(one_double(0x3f, 0xf8)), HasSubstr("is 1.5,"));
  EXPECT_THAT(error_of<int>(one_double(0x7f, 0xf8)), HasSubstr("is nan,"));
  EXPECT_THAT(error_of<float>(one_double(0x47, 0xf0)), HasSubstr("not fit float"));         // 2^128
  EXPECT_THAT(error_of<std::int64_t>(one_double(0x43, 0xe0)), HasSubstr("not fit int64"));  // 2^63
}

TEST(ReadIdx, KeepsValuesAtTheLimits) {
  EXPECT_EQ(values_of<std::int64_t>(one_double(0xc3, 0xe0))[0], INT64_MIN);
  EXPECT_EQ(values_of<std::uint64_t>(one_double(0x43, 0xe0))[0], std::uint64_t{1} << 63);
  EXPECT_EQ(values_of<float>(one_double(0x7f, 0xf0))[0], std::numeric_limits<float>::infinity());
  EXPECT_TRUE(std::isnan(values_of<float>(one_double(0x7f, 0xf8))[0]));
}

TEST(ReadIdx, ReadsFilesLargerThanItsBuffers) {
  Bytes noise(200'003);
  std::ranges::generate(
      noise, [random = std::mt19937()]() mutable { return static_cast<unsigned char>(random()); });
  const Bytes contents = idx_header(0x08, {200'003}) + noise;
  EXPECT_TRUE(values_of<unsigned char>(contents) == noise);
  EXPECT_TRUE(values_of<unsigned char>(gzip(contents)) == noise);
}

TEST(ReadIdx, JoinsGzipMembersSplitAnywhere) {
  const Bytes whole = two_by_three();
  for (int size = 0; size <= std::ssize(whole); ++size) {
    const auto split = whole.begin() + size;
    EXPECT_THAT(values_of<int>(gzip({whole.begin(), split}) + gzip({split, whole.end()})),
                its_values);
  }
  EXPECT_THAT(values_of<int>(gzip(whole) + Bytes(512, 0)), its_values);
}

TEST(ReadIdx, ReadsFromAPipe) {
  for (const Bytes& contents : {two_by_three(), gzip(two_by_three())}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    ASSERT_EQ(write(ends[1], contents.data(), contents.size()), std::ssize(contents));
    close(ends[1]);
    EXPECT_THAT(read_idx<int>("/dev/fd/" + std::to_string(ends[0])), its_values);
    close(ends[0]);
  }
}

TEST(ReadIdx, RefusesEveryShortenedFile) {
  for (Bytes contents : {two_by_three(), gzip(two_by_three())}) {
    for (contents.pop_back(); !contents.empty(); contents.pop_back()) {
      EXPECT_THAT(error_of(contents), testing::ContainsRegex("cut short|ends inside"));
    }
  }
}

TEST(ReadIdx, RefusesGzipLessItsLastFourBytes) {
  Bytes contents = gzip(two_by_three());
  contents.resize(contents.size() - 4);
  EXPECT_THAT(error_of(contents), HasSubstr("its gzip data is cut short"));
}

TEST(ReadIdx, RefusesAWrongGzipChecksumOrLength) {
  for (std::size_t from_end = 1; from_end <= 8; ++from_end) {
    Bytes contents = gzip(two_by_three());
    contents[contents.size() - from_end] ^= 1;
    EXPECT_THAT(error_of(contents), HasSubstr("its gzip data is corrupt"));
  }
}

TEST(ReadIdx, RefusesBytesAfterTheEnd) {
  const auto too_long =
      HasSubstr("too long: the shape 2x3 needs 6 bytes after the header, but there are 7");
  EXPECT_THAT(error_of(two_by_three() + Bytes{9}), too_long);
  EXPECT_THAT(error_of(gzip(two_by_three() + Bytes{9})), too_long);
  EXPECT_THAT(error_of(gzip(two_by_three()) + Bytes{9}), HasSubstr("other bytes follow"));
}

TEST(ReadIdx, AllocatesNothingOnAHeadersWord) {
  const Bytes claim = idx_header(0x08, {1U << 30, 1U << 30}) + Bytes(10'000, 1);
  EXPECT_THAT(error_of(claim), HasSubstr("but there are 10000"));
  EXPECT_THAT(error_of(gzip(claim)), HasSubstr("but there are 10000"));
  EXPECT_THAT(error_of(idx_header(0x08, {1U << 31, 1U << 31, 4})), HasSubstr("no file can hold"));
  EXPECT_THAT(error_of(idx_header(0x0e, {1U << 31, 1U << 30})), HasSubstr("no file can hold"));
}

TEST(ReadIdx, SaysWhatElseThePathIs) {
  EXPECT_THAT(error_of("absent/images.gz"), HasSubstr("No such file"));
  EXPECT_THAT(error_of(std::filesystem::temp_directory_path()), HasSubstr("is a folder"));
  EXPECT_THAT(error_of(Bytes{}), HasSubstr("is empty"));
  EXPECT_THAT(error_of(Bytes{'<', 'h', 't', 'm', 'l', '>'}), HasSubstr("not an IDX file"));
  EXPECT_THAT(error_of(idx_header(0x0a, {0})), HasSubstr("starts with 0x00000a01"));
}

TEST(ReadIdx, TakesTwoBytesOfGzipsMarkForChance) {
  EXPECT_THAT(error_of(Bytes{0x1f, 0x8b, 0, 0, 0}), HasSubstr("not an IDX file"));
}

TEST(ReadIdx, LimitsWhatGzipExpandsTo) {
  const Bytes zeros = gzip(idx_header(0x08, {3 << 20}) + Bytes(3 << 20));
  EXPECT_EQ(read_idx<std::uint8_t>(zeros).size(), 3U << 20);
  EXPECT_THAT(
      error_from([&] { std::ignore = read_idx<int>(zeros, {.decompressed_bytes = 2 << 20}); }),
      HasSubstr("more than the 2097152 bytes of FileLimits::decompressed_bytes"));
}

TEST(HeavyReadIdx, RefusesAGzipBombBeforeKeepingIt) {
  struct Watched final : detail::Elements {
    Watched() : Elements(detail::number_type<std::uint8_t>) {}
    unsigned char* resize(std::size_t count, std::size_t capacity) override {
      largest = std::max(largest, capacity);
      return kept.resize(count, capacity);
    }
    detail::ElementsOf<std::uint8_t> kept;
    std::size_t largest = 0;
  } out;
  const Bytes mebibyte = gzip(Bytes(1 << 20));
  Bytes bomb = gzip(idx_header(0x08, {1 << 30}));
  for (int i = 0; i < 1024; ++i) bomb.insert(bomb.end(), mebibyte.begin(), mebibyte.end());
  EXPECT_THAT(error_from([&] { detail::read_idx_into(bomb, {}, out); }),
              HasSubstr("more than the 200 times of FileLimits::expansion"));
  EXPECT_LE(out.largest, 8U << 20);
}

TEST(HeavyReadIdx, IndexesPastTwoToThe31) {
  constexpr std::size_t count = (std::size_t{1} << 31) + (1 << 16);
  const Bytes header = idx_header(0x08, {(1 << 15) + 1, 1 << 16});
  const TemporaryFile file(header);
  std::filesystem::resize_file(file.path(), header.size() + count - 1);  // a hole, not disk space
  std::ofstream(file.path(), std::ios::app | std::ios::binary).put(42);

  const auto array = read_idx<std::uint8_t>(file.path());
  ASSERT_EQ(array.size(), count);
  EXPECT_EQ(array[count - 2], 0);
  EXPECT_EQ(array[count - 1], 42);
}

}  // namespace
}  // namespace kinglet::test
