// Built only where ONNX is not.

#include <gmock/gmock.h>

#include "src/cli/convert/convert.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

TEST(WithoutOnnx, SaysWhatToInstall) {
  EXPECT_THAT(error_from([] { detail::convert_file("in.onnx", "out.hpp"); }),
              testing::HasSubstr("libonnx-dev"));
}

}  // namespace
}  // namespace kinglet::test
