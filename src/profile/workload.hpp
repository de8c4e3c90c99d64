#pragma once

#include <cstddef>
#include <kinglet/detail/loss_plan.hpp>
#include <kinglet/detail/network_description.hpp>
#include <string>

namespace kinglet::detail {

// A network with the loss and the batch size that it is trained with.
struct Workload {
  std::string name;
  NetworkDescription network;
  LossPlan loss;
  std::size_t batch_size = 0;
};

}  // namespace kinglet::detail
