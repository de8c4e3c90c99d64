#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "src/base/aligned_buffer.hpp"
#include "src/runtime/executor.hpp"
#include "src/runtime/loss_data.hpp"
#include "tests/support/reference.hpp"

namespace kinglet::test {

// How a caller might hand over a batch, which must make no difference beyond rounding.
struct Arrangement {
  std::size_t part_size = 1;  // samples in each call
  std::size_t offset = 0;     // values between a cache line's start and each array's
};

// Passes each call on to another executor, in parts and with copies of the caller's arrays.
template <class T>
class Rearranged final : public detail::Executor<T> {
  using Batch = detail::Batch<T>;

 public:
  Rearranged(std::unique_ptr<detail::Executor<T>> inner, const detail::Plan& plan,
             const std::optional<detail::LossPlan>& loss, Arrangement arrangement)
      : inner_(std::move(inner)),
        arrangement_(arrangement),
        needs_whole_batch_(has_batch_norm(plan)),
        parameters_(plan.parameter_count),
        inputs_(std::size_t(plan.input_size)),
        outputs_(std::size_t(plan.output_size)),
        targets_(loss ? std::size_t(detail::target_shape(plan, *loss).size()) : outputs_) {}

  void forward(const T* parameters, const Batch& batch, T* outputs) override {
    in_parts(batch, [&](const Batch& part, std::size_t start) {
      const Output rows(outputs + start * outputs_, part.count * outputs_, arrangement_);
      inner_->forward(parameters, part, rows.data());
    });
  }

  void backward(const T* parameters, const Batch& batch, detail::BackwardOutputs<T> to) override {
    const Output sums(to.parameter_gradient, parameters_, arrangement_);
    in_parts(batch, [&](const Batch& part, std::size_t start) {
      T* const first = to.input_gradient != nullptr ? to.input_gradient + start * inputs_ : nullptr;
      const Output rows(first, part.count * inputs_, arrangement_);
      // Later parts add to the parameters' gradient, and so to their own rows.
      if (start > 0 && !to.accumulate && first != nullptr) {
        std::fill_n(rows.data(), part.count * inputs_, T{0});
      }
      inner_->backward(parameters, part, {sums.data(), rows.data(), to.accumulate || start > 0});
    });
  }

  detail::Score evaluate(const T* parameters, const Batch& batch) override {
    detail::Score total;
    in_parts(batch, [&](const Batch& part, std::size_t /*start*/) {
      const detail::Score score = inner_->evaluate(parameters, part);
      total = {total.loss + score.loss, total.correct + score.correct};
    });
    return total;
  }

  void move_statistics(T* parameters) override { inner_->move_statistics(parameters); }

  detail::LentGradient<T> lend_gradient(const T* parameters, const Batch& batch) override {
    if (needs_whole_batch_) return inner_->lend_gradient(parameters, Moved(batch, *this).batch);
    detail::LentGradient<T> total;
    std::vector<double> sums(parameters_);
    in_parts(batch, [&](const Batch& part, std::size_t /*start*/) {
      const auto [loss, terms] = inner_->lend_gradient(parameters, part);
      total = {total.loss + loss, terms};
      for (std::size_t i = 0; i < parameters_; ++i) sums[i] += double{terms[i]};
    });
    std::ranges::transform(sums, total.values.begin(),
                           [](double sum) { return static_cast<T>(sum); });
    return total;
  }

  // A step is not split: `batch_size` does that.
  std::size_t train(T* parameters, detail::OptimizerState<T>& state, const Batch& data,
                    std::size_t batch_size, std::span<detail::Step> steps) override {
    return inner_->train(parameters, state, Moved(data, *this).batch, batch_size, steps);
  }

 private:
  // It ends where its memory does, so that AddressSanitizer sees any access beyond.
  class Copy {
   public:
    Copy(const T* values, std::size_t size, Arrangement arrangement)
        : buffer_(values != nullptr ? arrangement.offset + size : 0) {
      if (values == nullptr) return;
      data_ = buffer_.data() + arrangement.offset;
      std::copy_n(values, size, data_);
    }
    Copy(const Copy&) = delete;
    Copy& operator=(const Copy&) = delete;
    [[nodiscard]] T* data() const { return data_; }

   private:
    detail::AlignedBuffer<T> buffer_;
    T* data_ = nullptr;
  };

  // A copy that goes back to the caller's array in the end.
  struct Output : Copy {
    Output(T* values, std::size_t count, Arrangement arrangement)
        : Copy(values, count, arrangement), callers(values), size(values != nullptr ? count : 0) {}
    ~Output() { std::copy_n(this->data(), size, callers); }
    T* callers;
    std::size_t size;
  };

  // Of a batch that is its whole data set.
  struct Moved {
    Moved(const Batch& whole, const Rearranged& owner)
        : inputs(whole.inputs, whole.count * owner.inputs_, owner.arrangement_),
          targets(whole.targets, whole.count * owner.targets_, owner.arrangement_),
          batch(whole) {
      batch.inputs = inputs.data();
      batch.targets = targets.data();
    }
    Copy inputs;
    Copy targets;
    Batch batch;
  };

  void in_parts(const Batch& whole, const auto& call) const {
    const Moved moved(whole, *this);
    for (std::size_t start = 0; start < whole.count; start += arrangement_.part_size) {
      Batch part = moved.batch.part(start, arrangement_.part_size);
      part.context.first_sample += start;
      call(part, start);
    }
  }

  std::unique_ptr<detail::Executor<T>> inner_;
  Arrangement arrangement_;
  bool needs_whole_batch_;  // in training
  std::size_t parameters_;
  std::size_t inputs_;  // these three for each sample
  std::size_t outputs_;
  std::size_t targets_;
};

}  // namespace kinglet::test
