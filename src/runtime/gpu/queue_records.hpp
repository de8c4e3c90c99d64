#pragma once

// What the host writes into a GPU's queue.

#include "src/schedule/kernel_list.hpp"

namespace kinglet::detail::kernels {
#include "kernels/gpu/queue.h"
}  // namespace kinglet::detail::kernels
