// Compiled once for each instruction set. The table is a constant, so nothing runs at start-up.

#include <kinglet/detail/embed/kernels.hpp>

#include "bench/shared_kernels.hpp"

namespace kinglet::detail {
namespace embedded {
namespace {
#include "bench/shared_kernels.h"
}  // namespace
}  // namespace embedded

constinit const SharedKernels KINGLET_BUILD =  // NOLINT(readability-identifier-naming)
    embedded::shared_kernels<embedded::WidestLanes<float>>();

}  // namespace kinglet::detail
