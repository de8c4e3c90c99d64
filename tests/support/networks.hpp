#pragma once

// Short ways to describe networks at run time, so that tests can sweep their sizes.

#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/detail/network_description.hpp>
#include <optional>
#include <string_view>
#include <vector>

#include "src/cli/networks/workloads.hpp"

namespace kinglet::test {

using MaybeActivation = std::optional<detail::Expression>;

MaybeActivation relu();
MaybeActivation leaky_relu();
MaybeActivation relu6();
MaybeActivation hyperbolic();
MaybeActivation logistic();
MaybeActivation swish();  // takes the path of a user's functor
// Those six, and none.
std::vector<MaybeActivation> every_activation_path();

detail::LossPlan squared_error();

detail::LayerDescription dense(int outputs, MaybeActivation activation = {});
detail::LayerDescription conv(int channels, detail::Sliding sliding,
                              MaybeActivation activation = {}, int groups = 1);
detail::LayerDescription max_pool(detail::Sliding sliding, bool ceil_mode = false);
detail::LayerDescription avg_pool(detail::Sliding sliding, bool ceil_mode = false,
                                  bool counts_padding = true);
detail::LayerDescription dropout(double probability);
detail::LayerDescription residual(std::vector<detail::LayerDescription> body);
detail::LayerDescription flatten();
detail::LayerDescription apply(MaybeActivation activation);
detail::LayerDescription batch_norm(MaybeActivation activation = {});
detail::LayerDescription block(std::vector<detail::LayerDescription> layers);
detail::LayerDescription add(std::vector<detail::LayerDescription> branches);
detail::LayerDescription multiply(std::vector<detail::LayerDescription> branches);
detail::LayerDescription concat(std::vector<detail::LayerDescription> branches);
// Of one to three branches, through a functor that treats each in another way.
detail::LayerDescription combine(std::vector<detail::LayerDescription> branches);
detail::LayerDescription slice(int begin, int end, int axis = 0);
detail::LayerDescription keep(std::string_view name);
detail::LayerDescription recall(std::string_view name);

template <class... Specs>
bool is_any(const detail::LayerSpec& spec) {
  return (std::holds_alternative<Specs>(spec) || ...);
}

// A layer for each kernel that can read or write a gated value. All take input of [4][length].
std::vector<detail::LayerDescription> every_kind_of_layer();

// Under an emulator or a sanitizer, KINGLET_TEST_SAMPLED is set and sweeps take every few cases.
bool sweeps_are_sampled();

}  // namespace kinglet::test
