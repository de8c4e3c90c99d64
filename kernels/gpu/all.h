// What only the GPUs run. It builds on kernels/tile/all.h.

// clang-format off
#include "kernels/gpu/layouts.h"
#include "kernels/gpu/warp_product.h"
#include "kernels/gpu/warp_scan.h"
#include "kernels/gpu/warp_weight_gradient.h"
#include "kernels/gpu/queue.h"
#include "kernels/gpu/items.h"
#include "kernels/gpu/queue_tiles.h"
#include "kernels/gpu/queue_gradient.h"
#include "kernels/gpu/queue_steps.h"
// clang-format on
