#pragma once

#include <kinglet/chain.hpp>
#include <kinglet/count.hpp>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/detail/network_description.hpp>
#include <kinglet/execution_options.hpp>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace kinglet {
namespace detail {

template <class T>
struct ModelState;

// A Model without its type. Like the other cores, it is compiled once for each precision.
template <class T>
class ModelCore {
 public:
  ModelCore(const NetworkDescription& network, Seed seed);
  ModelCore(const ModelCore& other);
  ModelCore& operator=(const ModelCore& other);
  ModelCore(ModelCore&&) noexcept = default;
  ModelCore& operator=(ModelCore&&) noexcept = default;
  ~ModelCore() = default;

  [[nodiscard]] std::span<T> parameters() const;
  [[nodiscard]] std::vector<T> predict(const Values<T>& x, ExecutionOptions options) const;

  // Throws, in the name of `call`, if this was moved from.
  [[nodiscard]] const std::shared_ptr<ModelState<T>>& state(std::string_view call) const;

 private:
  std::shared_ptr<ModelState<T>> state_;
};

// The library's way to the core of a public object.
struct Access {
  static auto& core(auto& object) { return object.core_; }
};

}  // namespace detail

/// The parameters of a network. A copy is deep, and copy-assignment writes in place. After a move,
/// spans and any Trainer, Backprop or Updater go with the new Model.
template <Network Net, detail::Precision T = float>
class Model {
 public:
  Model() : Model(Seed{}) {}
  explicit Model(Seed seed) : core_(detail::describe<Net>(), seed) {}

  /// Layer by layer, the weights and then the biases, in PyTorch's order.
  std::span<T> parameters() { return core_.parameters(); }
  std::span<const T> parameters() const { return core_.parameters(); }

  /// The outputs for any number of samples. Any number of threads may call this at once.
  std::vector<T> predict(const detail::Values<T>& x, ExecutionOptions options = {}) const {
    return core_.predict(x, options);
  }

 private:
  friend struct detail::Access;
  detail::ModelCore<T> core_;
};

}  // namespace kinglet
