#pragma once

#include <kinglet/chain.hpp>
#include <kinglet/count.hpp>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/detail/network_description.hpp>
#include <kinglet/execution_options.hpp>
#include <kinglet/traced_vector.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kinglet {

/// Initial weights as from PyTorch's `xavier_uniform_`, and zero biases.
struct Glorot {};
/// Initial weights as from PyTorch's `kaiming_normal_`, and zero biases.
struct Kaiming {};

namespace detail {

template <class T>
struct ModelState;

enum class WeightScheme { standard, glorot, kaiming };

// A Model without its type. Like the other cores, it is compiled once for each precision.
template <class T>
class ModelCore {
 public:
  ModelCore(const NetworkDescription& network, Seed seed,
            WeightScheme scheme = WeightScheme::standard);
  ModelCore(int size, double value);  // of a Variable
  ModelCore(const ModelCore& other);
  ModelCore& operator=(const ModelCore& other);
  ModelCore(ModelCore&&) noexcept = default;
  ModelCore& operator=(ModelCore&&) noexcept = default;
  ~ModelCore() = default;

  [[nodiscard]] std::span<T> parameters() const;
  [[nodiscard]] std::span<T> parameters(Count layer) const;
  void reset(Seed seed);
  [[nodiscard]] const std::vector<std::string>& classes() const;
  void set_classes(std::vector<std::string> names);
  [[nodiscard]] std::vector<T> predict(const Values<T>& x, ExecutionOptions options) const;
  void blend(const ModelCore& source, double rate);
  // In the objective that this thread is tracing.
  [[nodiscard]] Traced trace(AnyVector input) const;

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
  Model(Seed seed, Glorot /*scheme*/)
      : core_(detail::describe<Net>(), seed, detail::WeightScheme::glorot) {}
  Model(Seed seed, Kaiming /*scheme*/)
      : core_(detail::describe<Net>(), seed, detail::WeightScheme::kaiming) {}

  /// Draws new weights in place, by the constructor's scheme. The classes and what
  /// `set_normalization` has set describe the data, and stay.
  void reset(Seed seed) { core_.reset(seed); }

  /// Layer by layer, the weights and then the biases, in PyTorch's order.
  std::span<T> parameters() { return core_.parameters(); }
  std::span<const T> parameters() const { return core_.parameters(); }

  /// Those of one layer, counted as in `summary`, with those of the layers inside it.
  std::span<T> parameters(Count layer) { return core_.parameters(layer); }
  std::span<const T> parameters(Count layer) const { return core_.parameters(layer); }

  /// A classifier's labels, one for each output, or none. They are saved with the model.
  [[nodiscard]] const std::vector<std::string>& classes() const { return core_.classes(); }
  void set_classes(std::vector<std::string> names) { core_.set_classes(std::move(names)); }
  template <class Names>
    requires requires(const Names& names) { std::string(*std::begin(names)); }
  void set_classes(const Names& names) {
    core_.set_classes(std::vector<std::string>(std::begin(names), std::end(names)));
  }

  /// The outputs for any number of samples. Any number of threads may call this at once.
  std::vector<T> predict(const detail::Values<T>& x, ExecutionOptions options = {}) const {
    return core_.predict(x, options);
  }

  /// The network on a traced vector, within the function of an Objective.
  template <int N>
  TracedVector<int{Net::output_size}> operator()(const TracedVector<N>& x) const {
    static_assert(N == Net::input_size,
                  "a model takes a traced vector that has as many elements as its Input");
    return detail::Tracing::make<int{Net::output_size}>(core_.trace(detail::Tracing::open(x)), {});
  }

 private:
  friend struct detail::Access;
  detail::ModelCore<T> core_;
};

/// `target += rate * (source - target)`, for the parameters and the other stored values.
template <class Net, class T>
void blend(Model<Net, T>& target, const Model<Net, T>& source, double rate) {
  detail::Access::core(target).blend(detail::Access::core(source), rate);
}

}  // namespace kinglet
