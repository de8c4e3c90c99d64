// The elementary functions, in order. Error bounds are in units in the last place (ulp) of the
// exact result, and hold in float and double, with or without fused multiply-add. Arguments and
// results are normal numbers, zeros, infinities or NaN: subnormals are flushed.

// clang-format off
#include "kernels/math/fitted.h"
#include "kernels/math/exp.h"
#include "kernels/math/log.h"
#include "kernels/math/pow.h"
#include "kernels/math/sigmoids.h"
#include "kernels/math/trigonometry.h"
// clang-format on
