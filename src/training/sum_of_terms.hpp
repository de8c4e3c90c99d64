#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "src/runtime/cpu/update.hpp"
#include "src/training/objective_state.hpp"
#include "src/training/ranks.hpp"

namespace kinglet::detail {

// The function that one call of a Minimizer is about, of the parameters that it trains. Its noise
// and Dropout stay as they are until `count_uses`. It keeps its memory from call to call.
template <class T>
class SumOfTerms {
 public:
  struct Term {
    TermView<T> given;
    ObjectiveVariant<T>* variant = nullptr;
    std::size_t samples = 0;  // on this rank
    BatchContext context = {};
    double loss = 0;                 // this rank's share
    bool is_run_again = false;       // its executor, by a later term
    AlignedBuffer<T> gradient = {};  // where the executor cannot lend its own
  };

  // Checks this rank's terms, and returns what the ranks must agree on.
  Fingerprint take(std::string_view call, std::span<const TermView<T>> terms,
                   std::span<ModelState<T>* const> trained);
  // Comes next, on all ranks.
  void count_samples(std::string_view call, const Ranks& ranks);

  // At the models' values as they are, over all ranks. With `notes_statistics`, the running
  // statistics that these batches lead to are kept for `move_statistics`.
  double evaluate(std::string_view call, const Ranks& ranks, bool notes_statistics);
  // Of one trained model, after `evaluate`.
  [[nodiscard]] T* const& gradient(std::size_t model) const { return parts_[model].gradients[0]; }
  void copy_gradient(T* out) const;

  void move_statistics(const Ranks& ranks);
  void count_uses();

  [[nodiscard]] std::span<const Term> terms() const { return std::span(terms_).first(term_count_); }
  // On as many threads as the terms have.
  [[nodiscard]] CpuUpdate<T>& update() { return *update_; }

 private:
  struct Part {
    ModelState<T>* model = nullptr;
    std::vector<T*> gradients = {};  // from each term that calls it
    bool is_called = false;
    bool has_statistics = false;
    std::vector<T> next_fixed = {};
  };

  void take(std::string_view call, Term& term, std::span<ModelState<T>* const> trained);
  T* evaluate(Term& term);  // returns its gradient
  void note_statistics(const Term& term);
  Part& part_of(const Term& term, std::size_t source);

  std::vector<Term> terms_;
  std::size_t term_count_ = 0;
  std::vector<Part> parts_;
  int threads_ = -1;
  std::optional<CpuUpdate<T>> update_;
};

}  // namespace kinglet::detail
