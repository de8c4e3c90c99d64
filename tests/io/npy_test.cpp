#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <fstream>
#include <iterator>
#include <kinglet/error.hpp>
#include <kinglet/npy.hpp>
#include <tuple>

#include "tests/io/files.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Bytes npy(const std::string& type, const std::string& shape, const Bytes& data,
          const std::string& order = "False", unsigned char version = 1) {
  const std::string text =
      "{'descr': " + type + ", 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
  return bytes_of("\x93NUMPY") + Bytes{version, 0, static_cast<unsigned char>(text.size())} +
         Bytes(version == 1 ? 1 : 3) + bytes_of(text) + data;
}

template <class T = float>
std::string npy_error(const Bytes& contents, const FileLimits& limits = {}) {
  return error_from([&] { std::ignore = read_npy<T>(contents, limits); });
}

Bytes contents_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// NumPy 1.24 wrote these, with np.savez and np.savez_compressed(path,
//     x=np.asfortranarray(np.arange(6, dtype='>f2').reshape(2, 3)), y=np.array([True, False]))
constexpr const char* archives[] = {KINGLET_TESTS_DIR "/io/stored.npz",
                                    KINGLET_TESTS_DIR "/io/compressed.npz"};

TEST(ReadNpy, DecodesTypesByteOrdersAndVersions) {
  EXPECT_THAT(read_npy<int>(npy("'|b1'", "(2,)", {0, 255})), ElementsAre(0, 1));
  EXPECT_THAT(read_npy<int>(npy("'<i2'", "(1L,)", {0xfe, 0xff}, "False", 2)), ElementsAre(-2));
  EXPECT_THAT(read_npy<int>(gzip(npy("'>u4'", "()", {0, 0, 1, 2}, "False", 3))), ElementsAre(258));
  EXPECT_THAT(read_npy<float>(npy("'>f2'", "(4,)", {0xc1, 0, 0, 1, 0x7b, 0xff, 0x7c, 0})),
              ElementsAre(-2.5F, 0x1p-24F, 65504, INFINITY));
  EXPECT_THAT(read_npy<std::uint64_t>(npy("'<i8'", "(1,)", {1, 0, 0, 0, 0, 0, 0x20, 0})),
              ElementsAre(9007199254740993U));
}

TEST(ReadNpy, ReordersFortranArrays) {
  const auto array =
      read_npy<int>(npy("'|u1'", "(2, 1, 3, 2)", {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}, "True"));
  EXPECT_THAT(array.shape(), ElementsAre(2, 1, 3, 2));
  EXPECT_THAT(array, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST(ReadNpy, SaysWhatIsWrong) {
  EXPECT_THAT(npy_error<int>(npy("'>f2'", "(1,)", {0x3e, 0})),
              HasSubstr("element 0 is 1.5, which does not fit int32_t"));
  EXPECT_THAT(npy_error<std::int64_t>(npy("'<u8'", "(1,)", Bytes(8, 255))),
              HasSubstr("is 18446744073709551615,"));
  EXPECT_THAT(npy_error(npy("'|O'", "(1,)", {})), HasSubstr("pickled Python objects"));
  EXPECT_THAT(npy_error(npy("[('a', '<f4')]", "(1,)", {})), HasSubstr("holds records"));
  EXPECT_THAT(npy_error(npy("'<f4'", "(-1,)", {})), HasSubstr("should have an extent"));
  EXPECT_THAT(npy_error(npy("'<f4'", "(1000000000000,)", {1})), HasSubstr("but there are 1"));
  EXPECT_THAT(npy_error(npy("'|u1'", "(1,)", {1, 2})), HasSubstr("too long"));
  EXPECT_THAT(npy_error(npy("'|u1'", "()", {1}, "False", 4)), HasSubstr("version 4.0"));
  EXPECT_THAT(npy_error(contents_of(archives[0])), HasSubstr("use read_npz"));
  Bytes contents = npy("'|u1'", "(1, 2)", {1, 2});
  EXPECT_THAT(npy_error(contents, {.rank = 1}), HasSubstr("FileLimits::rank"));
  EXPECT_THAT(npy_error(contents, {.header_bytes = 9}), HasSubstr("FileLimits::header_bytes"));
  for (contents.pop_back(); !contents.empty(); contents.pop_back()) {
    EXPECT_THAT(npy_error(contents), testing::ContainsRegex("cut short|ends inside"));
  }
}

TEST(WriteNpy, WritesWhatNumPyDoes) {
  const TemporaryFile file({});
  write_npy(file.path(), std::vector<std::array<short, 2>>{{1, -2}});
  const std::string text = "{'descr': '<i2', 'fortran_order': False, 'shape': (1, 2), }";
  const Bytes expected = bytes_of("\x93NUMPY") + Bytes{1, 0, 118, 0} + bytes_of(text) +
                         Bytes(117 - text.size(), ' ') + Bytes{'\n', 1, 0, 0xfe, 0xff};
  EXPECT_EQ(contents_of(file.path()), expected);
  EXPECT_THAT(error_from([&] { write_npy(file.path(), std::vector{1.0}, {2}); }),
              HasSubstr("1 values do not make the shape 2"));
  EXPECT_EQ(contents_of(file.path()), expected);
}

TEST(ReadNpz, ReadsArraysByName) {
  for (const char* path : archives) {
    EXPECT_THAT(read_npz<float>(path, "x"), ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_THAT(read_npz<int>(contents_of(path), "y"), ElementsAre(1, 0));
    EXPECT_THAT(error_from([&] { std::ignore = read_npz<int>(path, "z"); }),
                HasSubstr(R"(no array "z"; it has "x", "y")"));
  }
}

TEST(ReadNpz, IsRightOrRefusesWhicheverByteIsDamaged) {
  for (const char* path : archives) {
    const Bytes whole = contents_of(path);
    int refused = 0;
    for (std::size_t i = 0; i < whole.size(); ++i) {
      Bytes damaged = whole;
      damaged[i] ^= 0x41;
      try {
        EXPECT_THAT(read_npz<float>(damaged, "x"), ElementsAre(0, 1, 2, 3, 4, 5)) << i;
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 80);
  }
}

}  // namespace
}  // namespace kinglet::test
