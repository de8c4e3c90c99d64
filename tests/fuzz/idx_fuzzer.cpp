#include <kinglet/idx.hpp>

#include "tests/fuzz/arrays.hpp"

namespace kinglet::fuzz {

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  check_reader(text_of(data, size),
               []<class T>(T, Source file) { return kinglet::read_idx<T>(file, small_data); });
  return 0;
}

}  // namespace kinglet::fuzz
