#pragma once

// Short ways to describe networks at run time, so that tests can sweep their sizes.

#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/detail/network_description.hpp>
#include <optional>
#include <vector>

#include "src/workloads.hpp"

namespace kinglet::test {

using MaybeActivation = std::optional<detail::Expression>;

MaybeActivation relu();
MaybeActivation hyperbolic();
MaybeActivation logistic();
MaybeActivation swish();  // takes the path of a user's functor
// Those four, and none.
std::vector<MaybeActivation> every_activation_path();

detail::LossPlan squared_error();

detail::LayerDescription dense(int outputs, MaybeActivation activation = {});
detail::LayerDescription conv(int channels, detail::Sliding sliding,
                              MaybeActivation activation = {}, int groups = 1);
detail::LayerDescription max_pool(detail::Sliding sliding, bool ceil_mode = false);
detail::LayerDescription flatten();
detail::LayerDescription apply(MaybeActivation activation);

// Under an emulator or a sanitizer, KINGLET_TEST_SAMPLED is set and sweeps take every few cases.
bool sweeps_are_sampled();

}  // namespace kinglet::test
