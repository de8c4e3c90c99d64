// Apart from byte_source.cpp, which needs zlib.

#include "src/base/byte_source.hpp"
#include "src/base/fail.hpp"

namespace kinglet::detail {

void fail_to_read(std::string_view path, std::string_view cause) {
  fail("cannot read \"{}\": {}", path, cause);
}

}  // namespace kinglet::detail
