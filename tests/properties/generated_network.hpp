#pragma once

#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/detail/network_description.hpp>
#include <string>

#include "src/graph/plan.hpp"

namespace kinglet::test {

enum class CustomLayers { allowed, left_out };

// Up to six layers of any kind, with any options and activations, that pass their shape rules.
// Some hold further layers, in turn or as branches, and some recall an earlier value.
detail::NetworkDescription draw_network(CustomLayers custom);

// Any loss that takes the plan's output.
detail::LossPlan draw_loss(const detail::Plan& plan);

// About how many terms the reference adds up for one sample.
double work_of(const detail::Plan& plan);

// For the report of a failure.
std::string text_of(const detail::Plan& plan);

}  // namespace kinglet::test
