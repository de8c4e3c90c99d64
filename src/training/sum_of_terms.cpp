#include "src/training/sum_of_terms.hpp"

#include <algorithm>
#include <cmath>

#include "src/base/fail.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/runtime/gpu/devices.hpp"
#include "src/training/bad_values.hpp"

namespace kinglet::detail {

template <class T>
Fingerprint SumOfTerms<T>::take(std::string_view call, std::span<const TermView<T>> terms,
                                std::span<ModelState<T>* const> trained) {
  parts_.resize(trained.size());
  for (std::size_t index = 0; Part & part : parts_) {
    part.model = trained[index++];
    part.is_called = part.has_statistics = false;
  }
  term_count_ = terms.size();
  if (terms_.size() < term_count_) terms_.resize(term_count_);
  Fingerprint settings;
  for (std::size_t index = 0; index < term_count_; ++index) {
    terms_[index].given = terms[index];
    try {
      take(call, terms_[index], trained);
    } catch (const Error& error) {
      if (term_count_ == 1) throw;
      fail("{} (in term {})", error.what(), index + 1);
    }
    settings.add(terms[index].weight, terms_[index].variant->parameter_count);
  }
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    if (parts_[index].is_called) continue;
    fail("{}: no term calls {}, so it would have no gradient", call,
         name_trained(*trained[index], index));
  }
  const int threads = terms.front().objective->execution().threads;
  if (std::exchange(threads_, threads) != threads) {
    update_.emplace(CpuOptions{resolve_threads(threads), chosen_instruction_set()});
  }
  return settings;
}

template <class T>
void SumOfTerms<T>::take(std::string_view call, Term& term,
                         std::span<ModelState<T>* const> trained) {
  if (term.given.objective == nullptr) fail("{}: the term has been moved from", call);
  ObjectiveState<T>& objective = *term.given.objective;
  const Device device = terms_.front().given.objective->execution().device;
  if (objective.execution().device != device) {
    fail("{}: the terms must share a device, but the first is on Device::{} and one on Device::{}",
         call, name_of(device), name_of(objective.execution().device));
  }
  if (!std::isfinite(static_cast<T>(term.given.weight))) {
    fail("{}: the term's weight is {}, but must be finite", call, text_of(term.given.weight));
  }
  term.samples = objective.count_samples(call, term.given.arguments);
  term.variant = &objective.variant(call, trained);
  for (Term* other = terms_.data(); other != &term; ++other) {
    if (other->variant == term.variant) other->is_run_again = true;
  }
  term.is_run_again = false;
  for (std::size_t source = 0; source < objective.sources().size(); ++source) {
    if (term.variant->trained[source]) part_of(term, source).is_called = true;
  }
  for (const SourceLayout::NormCall& norm : term.variant->layout.norm_calls) {
    part_of(term, static_cast<std::size_t>(norm.source)).has_statistics = true;
  }
}

template <class T>
void SumOfTerms<T>::count_samples(std::string_view call, const Ranks& ranks) {
  for (std::size_t index = 0; index < term_count_; ++index) {
    Term& term = terms_[index];
    const Tally all = ranks.meet(call, [&] { return Tally{.samples = term.samples}; });
    if (all.samples == 0) {
      fail("{}: the arrays of term {} are empty{}; a term needs at least one sample", call,
           index + 1, ranks.is_alone() ? "" : " on every rank");
    }
    const auto earlier_uses = std::ranges::count(terms().first(index), term.given.objective,
                                                 [](const Term& t) { return t.given.objective; });
    term.context = {.total_weight = static_cast<double>(all.samples) / term.given.weight,
                    .dropout_key = term.given.objective->noise_key(
                        static_cast<std::uint64_t>(earlier_uses),
                        ranks.is_alone() ? 0 : ranks.collective->rank),
                    .ranges = term.variant->ranges,
                    .skips_frozen = true};
  }
}

template <class T>
double SumOfTerms<T>::evaluate(std::string_view call, const Ranks& ranks, bool notes_statistics) {
  const Tally all = ranks.meet(call, [&] {
    for (Part& part : parts_) {
      part.gradients.clear();
      if (!notes_statistics || !part.has_statistics) continue;
      part.next_fixed.assign(part.model->fixed().begin(), part.model->fixed().end());
    }
    Tally mine;
    for (Term& term : std::span(terms_).first(term_count_)) {
      T* const gradient = evaluate(term);
      mine.loss += term.loss;
      for (std::size_t source = 0; const SourceLayout::Place place : term.variant->layout.places) {
        if (term.variant->trained[source]) {
          part_of(term, source).gradients.push_back(gradient + place.parameters);
        }
        ++source;
      }
      if (notes_statistics && term.samples > 0) note_statistics(term);
    }
    for (const Part& part : parts_) update_->sum(part.gradients, part.model->plan.parameter_count);
    return mine;
  });
  for (const Part& part : parts_) {
    const auto count = static_cast<int>(part.model->plan.parameter_count);
    if (!ranks.is_alone() && count > 0) ranks.collective->sum(part.gradients.front(), count);
  }
  return all.loss;
}

template <class T>
T* SumOfTerms<T>::evaluate(Term& term) {
  if (term.samples == 0) {
    term.loss = 0;
    term.gradient.assign(term.variant->parameter_count, 0);
    return term.gradient.data();
  }
  ObjectiveState<T>& objective = *term.given.objective;
  Batch<T> batch = objective.batch(term.given.arguments, term.samples);
  batch.context = term.context;
  const auto [loss, gradient] =
      term.variant->executor->lend_gradient(objective.stored_values(*term.variant), batch);
  term.loss = loss;
  if (!term.is_run_again) return gradient.data();
  term.gradient.assign(gradient.begin(), gradient.end());
  return term.gradient.data();
}

// Each call has moved its own copy of the old statistics. In turn, they would have come to this.
template <class T>
void SumOfTerms<T>::note_statistics(const Term& term) {
  ObjectiveVariant<T>& variant = *term.variant;
  if (variant.layout.norm_calls.empty()) return;
  variant.executor->move_statistics(variant.stored.data());
  for (const SourceLayout::NormCall& norm : variant.layout.norm_calls) {
    Part& part = part_of(term, static_cast<std::size_t>(norm.source));
    const auto first = std::size_t(norm.running.first) - part.model->plan.parameter_count;
    const T* moved = variant.stored.data() + norm.copy;
    for (std::size_t i = first; i < first + std::size_t(norm.running.count); ++i) {
      const T earlier_moves = part.next_fixed[i] - part.model->fixed()[i];
      part.next_fixed[i] = *moved++ + static_cast<T>(1 - norm.momentum) * earlier_moves;
    }
  }
}

template <class T>
void SumOfTerms<T>::copy_gradient(T* out) const {
  for (const Part& part : parts_) {
    out = std::copy_n(part.gradients.front(), part.model->plan.parameter_count, out);
  }
}

// Each rank normalises by its own samples, and all keep the running statistics of rank 0.
template <class T>
void SumOfTerms<T>::move_statistics(const Ranks& ranks) {
  for (Part& part : parts_) {
    if (!part.has_statistics) continue;
    if (!ranks.is_alone()) ranks.take_first(std::span(part.next_fixed));
    std::ranges::copy(part.next_fixed, part.model->fixed().begin());
  }
}

template <class T>
void SumOfTerms<T>::count_uses() {
  for (const Term& term : terms()) ++term.given.objective->noise().uses;
}

template <class T>
typename SumOfTerms<T>::Part& SumOfTerms<T>::part_of(const Term& term, std::size_t source) {
  return *std::ranges::find(parts_, term.given.objective->sources()[source], &Part::model);
}

template class SumOfTerms<float>;
template class SumOfTerms<double>;

}  // namespace kinglet::detail
