// The kernels for one sample and for a stream, in order. They need a Lanes policy and
// kernels/math/.

// clang-format off
#include "../tile/tile.h"
#include "../tile/panel.h"
#include "../tile/block.h"
#include "../tile/running_sum.h"
#include "arrays.h"
#include "conv.h"
#include "conv_transpose.h"
#include "dense.h"
#include "move.h"
#include "norms.h"
#include "pool.h"
#include "reduce.h"
#include "calls.h"
#include "history.h"
#include "scan.h"
#include "frames.h"
// clang-format on
