#pragma once

#include <cstddef>
#include <kinglet/detail/network_description.hpp>
#include <kinglet/file_limits.hpp>
#include <string>
#include <vector>

#include "src/graph/plan.hpp"

namespace kinglet::detail {

NetworkDescription network_of(const Plan& plan);

// Throws at the first difference. An activation may be part of its layer or an Apply behind it, and
// one of the two networks may go on with a Softmax or a LogSoftmax.
void check_same_network(const NetworkDescription& saved, const NetworkDescription& wanted);

// A line for the input, each layer and each activation. It needs no plan.
std::string outline_of(const NetworkDescription& network);

// A few bytes of a file can describe a network whose values and windows would fill any memory.
void check_workspace(const Plan& plan, std::size_t bytes_per_value, const FileLimits& limits);

}  // namespace kinglet::detail
