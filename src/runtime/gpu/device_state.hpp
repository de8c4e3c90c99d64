#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "src/graph/plan.hpp"
#include "src/runtime/gpu/buffer_set.hpp"
#include "src/runtime/update_rule.hpp"

namespace kinglet::detail {

// The parameters and the moments on a GPU. The host's stay the true ones: they are compared with a
// mirror of the device's before each call, and written only once a whole result has come back.
template <class T>
class DeviceState {
 public:
  DeviceState(BufferSet& buffers, const Plan& plan)
      : buffers_(buffers), stored_count_(plan.stored_count()), count_(plan.parameter_count) {}

  // `optimizer` is null for a call that makes no update.
  void send(const T* parameters, const OptimizerState<T>* optimizer) {
    const std::size_t needed = stored_count_ + (optimizer != nullptr ? 2 * count_ : 0);
    if (mirror_.size() < needed) {
      known_ = 0;
      mirror_.clear();  // if the buffer cannot be had, the next call must ask again
      buffers_.reserve<T>(Buffer::state, needed);
      mirror_ = std::vector<T>(needed);
    }
    const std::size_t known = std::exchange(known_, 0);
    const auto refresh = [&](const T* values, std::size_t first, std::size_t count) {
      const std::span copy(mirror_.data() + first, count);
      if (count == 0 ||
          (first + count <= known && std::memcmp(values, copy.data(), copy.size_bytes()) == 0)) {
        return;
      }
      std::copy_n(values, count, copy.begin());
      buffers_.upload(Buffer::state, copy, first);
    };
    refresh(parameters, 0, stored_count_);
    if (optimizer == nullptr) {
      known_ = std::max(known, stored_count_);
      return;
    }
    refresh(optimizer->first_moment.data(), stored_count_, count_);
    refresh(optimizer->second_moment.data(), stored_count_ + count_, count_);
  }

  void fetch(T* parameters, OptimizerState<T>& optimizer) {
    buffers_.download(Buffer::state, mirror_, mirror_.size());
    known_ = mirror_.size();
    std::copy_n(mirror_.data(), stored_count_, parameters);
    std::copy_n(mirror_.data() + stored_count_, count_, optimizer.first_moment.data());
    std::copy_n(mirror_.data() + stored_count_ + count_, count_, optimizer.second_moment.data());
  }

 private:
  BufferSet& buffers_;
  std::size_t stored_count_;
  std::size_t count_;
  std::vector<T> mirror_;
  std::size_t known_ = 0;  // this much of the mirror is what the device holds
};

}  // namespace kinglet::detail
