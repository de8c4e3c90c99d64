// The slow path after a Minimizer's update was refused.

#include <cmath>
#include <optional>

#include "src/base/fail.hpp"
#include "src/training/bad_values.hpp"
#include "src/training/minimizer_state.hpp"

namespace kinglet::detail {
namespace {

template <class T>
using Term = typename SumOfTerms<T>::Term;

template <class T>
std::optional<std::string> bad_source(const MinimizerState<T>& minimizer, const Term<T>& term) {
  for (ModelState<T>* source : term.given.objective->sources()) {
    const auto found = bad_parameter<T>(source->plan, source->parameters());
    if (!found) continue;
    const auto place = std::ranges::find(minimizer.trained, source);
    if (place == minimizer.trained.end()) {
      return fmt::format("in a {} that is not trained, {}",
                         source->is_variable() ? "Variable" : "Model", *found);
    }
    return fmt::format(
        "in {}, {}", name_trained(*source, std::size_t(place - minimizer.trained.begin())), *found);
  }
  return std::nullopt;
}

// Among these samples.
template <class T>
std::optional<std::string> bad_value(const Term<T>& term, std::size_t first, std::size_t count) {
  for (std::size_t array = 0; const ObjectiveArgument<T>& argument : term.given.arguments) {
    const auto each = static_cast<std::size_t>(term.given.objective->sizes()[array++]);
    if (argument.reals().empty()) continue;
    const std::span<const T> values = argument.reals().subspan(first * each, count * each);
    if (const auto index = first_not_finite(values)) {
      return fmt::format("sample {} of array {} holds {} at position {}", first + *index / each,
                         array, text_of(values[*index]), *index % each);
    }
  }
  return std::nullopt;
}

// A value that is not finite may be one that the objective leaves unused, so the results come
// first.
template <class T>
std::optional<std::string> bad_sample(std::string_view call, const Term<T>& term) {
  ObjectiveState<T>& objective = *term.given.objective;
  const std::vector<T> results =
      objective.values(call, term.given.arguments, *term.context.dropout_key);
  const auto index = first_not_finite<T>(results);
  if (!index) return bad_value<T>(term, 0, term.samples);
  const std::size_t sample = *index / objective.result_size();
  if (auto found = bad_value<T>(term, sample, 1)) return found;
  return fmt::format(
      "sample {} gives {}: it overflows {}, leaves the domain of a function, or has an index that "
      "pick does not find",
      sample, text_of(results[*index]), precision_name<T>);
}

template <class T>
std::string general_cause(const MinimizerState<T>& minimizer, const UpdateRule& rule) {
  double largest = 0;
  for (ModelState<T>* model : minimizer.trained) {
    if (auto found = bad_penalties<T>(rule, model->parameters())) return *found;
    largest = std::max(largest, largest_magnitude<T>(model->parameters()));
  }
  return fmt::format(
      "a function is differentiated where it has no finite derivative, as sqrt at 0, or training "
      "has "
      "diverged (the largest parameter has the magnitude {:g})",
      largest);
}

}  // namespace

template <class T>
void refuse_step(std::string_view call, MinimizerState<T>& minimizer, const Step& step) {
  const bool loss_is_finite = std::isfinite(step.loss);
  const auto message = [&](const std::string& cause) {
    return fmt::format("{}: step {} was not made, because its {} is not finite ({}): {}", call,
                       minimizer.steps() + 1, loss_is_finite ? "gradient's squared norm" : "loss",
                       text_of(loss_is_finite ? step.squared_norm : step.loss), cause);
  };
  // A rank that finds the cause among its own samples speaks for all.
  minimizer.ranks.meet(call, [&] {
    for (std::size_t number = 0; const Term<T>& term : minimizer.sum.terms()) {
      ++number;
      if (!loss_is_finite && std::isfinite(term.loss)) continue;
      if (const auto found = bad_source(minimizer, term)) throw Error(message(*found));
      if (const auto found = bad_sample<T>(call, term)) {
        throw Error(message(fmt::format("in term {}, {}", number, *found)));
      }
    }
    return Tally{};
  });
  throw Error(message(general_cause(minimizer, step.rule)));
}

template void refuse_step(std::string_view, MinimizerState<float>&, const Step&);
template void refuse_step(std::string_view, MinimizerState<double>&, const Step&);

}  // namespace kinglet::detail
