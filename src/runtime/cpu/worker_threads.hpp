#pragma once

namespace kinglet::detail {

// Whether a loop may be handed to oneTBB. It may not in the child of a `fork` that came after the
// first such loop, or if the process could not start the threads then. That first call also keeps
// the library loaded for good.
bool may_use_worker_threads();

}  // namespace kinglet::detail
