#include "src/prediction/inference.hpp"

#include <algorithm>

namespace kinglet::detail {
template <class T>
Inference<T>::Inference(const Plan& plan, const T* stored, InstructionSet set)
    : code_(std::make_shared<const Code>(Code{plan, make_sample_program<T>(plan, set)})),
      memory_(code_->program.memory_size),
      spare_sample_(static_cast<std::size_t>(plan.input_size)),
      tiles_(make_tiles<T>(plan, set)) {
  set_weights(stored);
}

template <class T>
void Inference<T>::set_weights(const T* stored) {
  std::copy_n(stored, plan().stored_count(), memory_.data());
  code_->program.weights.write(memory_.data());
}

template <class T>
void Inference<T>::run(const T* x, T* y, std::size_t samples) {
  const KernelMode mode;
  const auto inputs = static_cast<std::size_t>(plan().input_size);
  const auto outputs = static_cast<std::size_t>(plan().output_size);
  std::size_t done = tiles_ ? tiles_(memory_.data(), x, y, samples) : 0;
  for (; done < samples; ++done) run_one(x + done * inputs, y + done * outputs);
}

template class Inference<float>;
template class Inference<double>;

}  // namespace kinglet::detail
