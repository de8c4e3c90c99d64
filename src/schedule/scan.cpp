#include "src/base/fail.hpp"
#include "src/schedule/emitter.hpp"

namespace kinglet::detail {

void emit(Emitter& to, const op::Scan& /*scan*/) {
  fail("layer {}: Lstm and Gru have no kernels for a batch", to.operation().layer);
}

}  // namespace kinglet::detail
