#include "src/base/flush_subnormals.hpp"

namespace kinglet::detail {

FlushSubnormals::FlushSubnormals() = default;
FlushSubnormals::~FlushSubnormals() = default;

}  // namespace kinglet::detail
