// An .npy file, or an .npz file with an array named x.

#include <kinglet/npy.hpp>

#include "tests/fuzz/arrays.hpp"

namespace kinglet::fuzz {

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = text_of(data, size);
  check_reader(input, [&]<class T>(T, Source file) {
    return input.starts_with("PK") ? kinglet::read_npz<T>(file, "x", small_data)
                                   : kinglet::read_npy<T>(file, small_data);
  });
  return 0;
}

}  // namespace kinglet::fuzz
