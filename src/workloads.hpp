#pragma once

#include <cstddef>
#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/detail/network_description.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kinglet::detail {

// A network with the loss and the batch size that it is trained with.
struct Workload {
  std::string name;
  NetworkDescription network;
  LossPlan loss;
  std::size_t batch_size = 0;
};

// The networks by which Kinglet's speed is judged.
const std::vector<Workload>& workloads();
const Workload& workload(std::string_view name);

// Small networks that between them hold every built-in kind of layer and every way in which an
// activation is run, for checking one back end against another.
const std::vector<Workload>& layer_samplers();

}  // namespace kinglet::detail
