#pragma once

namespace kinglet::detail {

void register_steps();
void register_predictions();

}  // namespace kinglet::detail
