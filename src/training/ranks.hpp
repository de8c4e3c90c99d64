#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <kinglet/detail/collective.hpp>
#include <memory>
#include <span>
#include <string_view>

#include "src/base/fingerprint.hpp"

namespace kinglet::detail {

// What one rank brings to a meeting, and what all take from it.
struct Tally {
  // These are summed.
  std::uint64_t samples = 0;
  std::uint64_t ignored = 0;  // of those samples, for their label
  double weight = 0;
  double loss = 0;
  std::uint64_t correct = 0;
  std::uint64_t stops = 0;

  Fingerprint settings = {};    // ranks that differ in this all throw
  Fingerprint parameters = {};  // ranks that differ in this get `parameters_differ`

  std::uint64_t samples_before = 0;  // on lower ranks
  bool parameters_differ = false;
};

// The processes of one Trainer or Minimizer, or this one alone. All that may throw is done within
// `meet`, and every meeting sends the same kind of message, so whatever goes wrong, no rank is left
// waiting.
struct Ranks {
  std::shared_ptr<Collective> collective;

  [[nodiscard]] bool is_alone() const { return collective == nullptr; }
  [[nodiscard]] bool is_first() const { return is_alone() || collective->rank == 0; }

  // Runs `work`, which returns this rank's Tally. If it throws on any rank, this throws on all.
  template <class Work>
  Tally meet(std::string_view call, const Work& work) const {
    if (is_alone()) return work();
    Tally mine;
    std::exception_ptr failure;
    ++collective->depth;
    try {
      mine = work();
    } catch (...) {
      failure = std::current_exception();
    }
    --collective->depth;
    return exchange(call, mine, failure);
  }

  // Directly after a meeting: gives all ranks the bytes of rank `from`.
  void broadcast(std::span<std::byte> bytes, int from = 0) const;
  template <class Element>
  void take_first(std::span<Element> values) const {
    broadcast(std::as_writable_bytes(values));
  }

 private:
  [[nodiscard]] Tally exchange(std::string_view call, Tally mine,
                               const std::exception_ptr& failure) const;
};

}  // namespace kinglet::detail
