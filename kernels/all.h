// Every kernel, each after those it builds on.

// clang-format off
#include "kernels/math/all.h"
#include "kernels/panel.h"
#include "kernels/block.h"
#include "kernels/finish.h"
#include "kernels/running_sum.h"
#include "kernels/elementwise.h"
#include "kernels/layer_norm.h"
#include "kernels/layout.h"
#include "kernels/loss.h"
#include "kernels/masked.h"
#include "kernels/move.h"
#include "kernels/optimizer.h"
#include "kernels/pool.h"
#include "kernels/product.h"
#include "kernels/softmax.h"
#include "kernels/weight_gradient.h"
#include "kernels/transposed_weight_gradient.h"
#include "kernels/queue.h"
#include "kernels/queue_tiles.h"
#include "kernels/queue_steps.h"
// clang-format on
