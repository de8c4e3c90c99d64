#include "src/cpu/flush_subnormals.hpp"

#include <kinglet/detail/float_mode.hpp>

namespace kinglet::detail {

FlushSubnormals::FlushSubnormals() : callers_mode_(read_mode()) { write_mode(kernel_mode); }

FlushSubnormals::~FlushSubnormals() { write_mode(callers_mode_); }

}  // namespace kinglet::detail
