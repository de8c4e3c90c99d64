#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "src/model/make_executor.hpp"

namespace kinglet::detail {

// Executors that no call is using. Each call of `predict` takes one for itself. There is no lock,
// which the child of a `fork` could find held for ever.
template <class T>
class ExecutorPool {
 public:
  struct Loan {
    ExecutorOptions options;
    std::unique_ptr<Executor<T>> executor;
  };

  ExecutorPool() : slots_(slot_count()) {}
  ExecutorPool(const ExecutorPool&) = delete;
  ExecutorPool& operator=(const ExecutorPool&) = delete;
  ~ExecutorPool() {
    for (Slot& slot : slots_) exchange(slot, nullptr);
  }

  std::unique_ptr<Loan> take(const Plan& plan, ExecutorOptions options) {
    for (Slot& slot : slots_) {
      std::unique_ptr<Loan> idle = exchange(slot, nullptr);
      if (!idle) continue;
      if (idle->options == options) return idle;
      exchange(slot, std::move(idle));
    }
    return std::make_unique<Loan>(Loan{options, make_executor<T>(plan, std::nullopt, options)});
  }

  // A full pool drops the executor that has been idle longest.
  void give_back(std::unique_ptr<Loan> loan) {
    for (Slot& slot : slots_) {
      loan = exchange(slot, std::move(loan));
      if (!loan) return;
    }
  }

 private:
  using Slot = std::atomic<Loan*>;  // owns what it points to

  static unsigned slot_count() {
    static const unsigned count = std::max(std::thread::hardware_concurrency(), 2U);
    return count;
  }

  static std::unique_ptr<Loan> exchange(Slot& slot, std::unique_ptr<Loan> loan) {
    return std::unique_ptr<Loan>(slot.exchange(loan.release()));
  }

  std::vector<Slot> slots_;
};

}  // namespace kinglet::detail
