#pragma once

#include <deque>
#include <kinglet/objective.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "src/model/model_state.hpp"
#include "src/objective/lower.hpp"

namespace kinglet::detail {

// An objective as it runs when certain of its sources are trained.
template <class T>
struct ObjectiveVariant {
  std::vector<bool> trained;
  SourceLayout layout;
  std::size_t parameter_count = 0;
  std::vector<ParameterRange> ranges;  // all beyond the parameters is frozen
  AlignedBuffer<T> stored;  // a copy of the sources' values; none if one source has them all
  std::unique_ptr<Executor<T>> executor;
};

// Its functions throw in the name of `call`, and their callers flush subnormals.
template <class T>
class ObjectiveState {
 public:
  using Arguments = std::span<const ObjectiveArgument<T>>;

  ObjectiveState(std::vector<int> sizes, const ObjectiveFunction& function,
                 const ObjectiveOptions& options);

  [[nodiscard]] const ExecutorOptions& execution() const { return execution_; }
  [[nodiscard]] std::span<const int> sizes() const { return sizes_; }
  [[nodiscard]] std::size_t result_size() const { return std::size_t(trace_.result_size); }
  [[nodiscard]] NoiseCounter& noise() { return *noise_; }
  [[nodiscard]] std::span<ModelState<T>* const> sources() const { return sources_; }

  // Those that the arrays hold, which may be none.
  [[nodiscard]] std::size_t count_samples(std::string_view call, Arguments arguments) const;
  // For the use that comes after `ahead` others.
  [[nodiscard]] std::uint64_t noise_key(std::uint64_t ahead, int rank) const;

  // It lasts as long as the objective. `trained` may hold other models too.
  ObjectiveVariant<T>& variant(std::string_view call, std::span<ModelState<T>* const> trained);

  // These two last until the next call of their own.
  Batch<T> batch(Arguments arguments, std::size_t samples);
  const T* stored_values(ObjectiveVariant<T>& variant);

  std::vector<T> values(std::string_view call, Arguments arguments, std::uint64_t key);

 private:
  Trace trace_;
  std::vector<int> sizes_;
  std::vector<std::string> array_names_;
  std::vector<ModelState<T>*> sources_;  // which the trace keeps alive
  ExecutorOptions execution_;
  std::shared_ptr<NoiseCounter> noise_;
  std::deque<ObjectiveVariant<T>> variants_;

  // Kept, so that a step does not allocate.
  std::vector<bool> is_trained_;
  std::vector<T> inputs_;
  std::vector<T> targets_;
};

}  // namespace kinglet::detail
