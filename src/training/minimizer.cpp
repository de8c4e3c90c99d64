#include <algorithm>
#include <cmath>
#include <kinglet/minimizer.hpp>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/model/data_checks.hpp"
#include "src/training/bad_values.hpp"
#include "src/training/minimizer_state.hpp"

namespace kinglet::detail {
namespace {

template <class T>
void take_first_ranks_models(MinimizerState<T>& self) {
  for (ModelState<T>* model : self.trained) self.ranks.take_first(std::span(model->stored));
}

// Gives `self.sum` the terms. `check` makes the call's own checks, and adds what the ranks must
// agree on.
template <class T, class Check>
void begin_call(std::string_view call, MinimizerState<T>& self, std::span<const TermView<T>> terms,
                const Check& check) {
  const Tally all = self.ranks.meet(call, [&] {
    Tally mine{.settings = self.sum.take(call, terms, self.trained)};
    check(mine.settings);
    if (self.ranks.is_alone()) return mine;
    mine.settings.add(self.steps(), self.lbfgs.pair_count);
    for (const ModelState<T>* model : self.trained) {
      mine.parameters.add_bytes(std::as_bytes(std::span(model->stored)));
    }
    return mine;
  });
  if (all.parameters_differ) take_first_ranks_models(self);
  self.sum.count_samples(call, self.ranks);
}

template <class T>
bool update(MinimizerState<T>& self, Step& step) {
  self.updated.clear();
  for (std::size_t index = 0; ModelState<T> * model : self.trained) {
    self.updated.push_back(
        {{&self.sum.gradient(index), 1}, model->stored.data(), &self.optimizers[index]});
    ++index;
  }
  return self.sum.update().finish(step, self.updated);
}

template <class T>
bool search(std::string_view call, MinimizerState<T>& self, Step& step) {
  LbfgsState<T>& lbfgs = self.lbfgs;
  self.sum.copy_gradient(lbfgs.gradient.data());
  for (const double value : lbfgs.gradient) step.squared_norm += value * value;
  if (!std::isfinite(step.loss) || !std::isfinite(step.squared_norm)) return false;

  for (T* to = lbfgs.point.data(); ModelState<T> * model : self.trained) {
    to = std::ranges::copy(model->parameters(), to).out;
  }
  const auto move_to = [&](std::span<const T> point) {
    for (ModelState<T>* model : self.trained) {
      std::copy_n(point.begin(), model->plan.parameter_count, model->stored.begin());
      point = point.subspan(model->plan.parameter_count);
    }
  };
  const auto loss_at = [&](std::span<const T> point, std::span<T> gradient) {
    move_to(point);
    const double loss = self.sum.evaluate(call, self.ranks, false);
    self.sum.copy_gradient(gradient.data());
    return loss;
  };
  try {
    lbfgs.iterate(step.loss, std::cref(loss_at));
  } catch (...) {
    move_to(lbfgs.point);
    throw;
  }
  move_to(lbfgs.point);
  for (OptimizerState<T>& optimizer : self.optimizers) optimizer.count_steps(1);
  return true;
}

}  // namespace

template <class T>
CheckedMinimizer checked_minimizer(std::string_view call, const MinimizerSettings& settings) {
  const auto check = [&]<class Kind>(const Kind& optimizer) -> CheckedMinimizer {
    if constexpr (std::is_same_v<Kind, Lbfgs>) {
      constexpr int most = 1000;
      const std::int64_t history = optimizer.history;
      if (history >= 1 && history <= most) return {.history = static_cast<std::size_t>(history)};
      fail("{}: Lbfgs's history is {}, but must be from 1 to {}", call, history, most);
    } else {
      return {checked_optimizer<T>(call, &optimizer)};
    }
  };
  return std::visit(check, settings);
}

template <class T>
MinimizerCore<T>::MinimizerCore(const MinimizerSettings& optimizer,
                                const std::vector<const ModelCore<T>*>& trained)
    : state_(std::make_unique<MinimizerState<T>>()) {
  constexpr std::string_view call = "Minimizer";
  const FlushSubnormals standard_mode;
  checked_minimizer<T>(call, optimizer);
  for (const ModelCore<T>* core : trained) {
    ModelState<T>* const model = state_->owned.emplace_back(core->state(call)).get();
    if (std::ranges::count(state_->trained, model) > 0) {
      fail("{}: {} is given twice", call, name_trained(*model, state_->trained.size()));
    }
    state_->trained.push_back(model);
    state_->optimizers.emplace_back(model->plan.parameter_count);
    state_->parameter_count += model->plan.parameter_count;
  }
}

template <class T>
MinimizerCore<T>::MinimizerCore(MinimizerCore&& other) noexcept = default;
template <class T>
MinimizerCore<T>& MinimizerCore<T>::operator=(MinimizerCore&& other) noexcept = default;
template <class T>
MinimizerCore<T>::~MinimizerCore() = default;

template <class T>
MinimizerState<T>& MinimizerCore<T>::state(std::string_view call) const {
  if (!state_) fail("{}: the Minimizer has been moved from", call);
  return *state_;
}

template <class T>
double MinimizerCore<T>::step(std::span<const TermView<T>> terms,
                              const MinimizerSettings& optimizer) {
  constexpr std::string_view call = "Minimizer::step";
  const FlushSubnormals standard_mode;
  MinimizerState<T>& self = state(call);
  CheckedMinimizer settings;
  begin_call(call, self, terms, [&](Fingerprint& agreed) {
    settings = checked_minimizer<T>(call, optimizer);
    if (settings.history > 0) self.lbfgs.prepare(settings.history, self.parameter_count);
    if (!self.ranks.is_alone()) settings.optimizer.add_to(agreed.add(settings.history));
  });
  Step step{settings.optimizer.rule_after(self.steps())};
  step.loss = self.sum.evaluate(call, self.ranks, true);
  if (!(settings.history > 0 ? search(call, self, step) : update(self, step))) {
    refuse_step(call, self, step);
  }
  self.sum.move_statistics(self.ranks);
  self.sum.count_uses();
  return step.loss;
}

template <class T>
double MinimizerCore<T>::gradient(const OutputValues<T>& out, std::span<const TermView<T>> terms) {
  constexpr Argument output{"Minimizer::gradient", "the gradient"};
  const FlushSubnormals standard_mode;
  MinimizerState<T>& self = state(output.call);
  begin_call(output.call, self, terms, [&](Fingerprint& /*agreed*/) {
    check_contiguous(output, out.layout);
    if (out.size != self.parameter_count) {
      fail("{}: {} holds {} values, but {} parameters are trained", output.call, output.name,
           out.size, self.parameter_count);
    }
    for (const TermView<T>& term : terms) {
      for (const ModelState<T>* source : term.objective->sources()) {
        check_apart<T>(output, out, "the parameters", source->stored);
      }
      for (const auto& array : term.arguments) check_apart(output, out, "an array", array.reals());
    }
  });
  const double loss = self.sum.evaluate(output.call, self.ranks, false);
  self.sum.copy_gradient(out.start);
  self.sum.count_uses();
  return loss;
}

template <class T>
void MinimizerCore<T>::reset() {
  MinimizerState<T>& self = state("Minimizer::reset");
  for (OptimizerState<T>& optimizer : self.optimizers) restart(optimizer);
  self.lbfgs.pair_count = 0;
}

template <class T>
void MinimizerCore<T>::distribute(std::shared_ptr<Collective> collective) {
  constexpr std::string_view call = "Mpi::distribute";
  MinimizerState<T>& self = state(call);
  const Ranks ranks{std::move(collective)};
  ranks.meet(call, [&] {
    Tally mine;
    for (const ModelState<T>* model : self.trained)
      mine.settings.add(model->stored.size(), sizeof(T));
    return mine;
  });
  self.ranks = ranks;
  take_first_ranks_models(self);
  for (ModelState<T>* model : self.trained) model->noise.rank = ranks.collective->rank;
  for (OptimizerState<T>& optimizer : self.optimizers) {
    ranks.take_first(std::span(&optimizer.steps, 1));
    ranks.take_first(std::span(optimizer.first_moment));
    ranks.take_first(std::span(optimizer.second_moment));
  }
  std::size_t pair_count = self.lbfgs.pair_count;
  ranks.take_first(std::span(&pair_count, 1));
  self.lbfgs.prepare(pair_count, pair_count > 0 ? self.parameter_count : 0);
  self.lbfgs.pair_count = pair_count;
  for (auto& [step, change] : self.lbfgs.pairs) {
    ranks.take_first(std::span(step));
    ranks.take_first(std::span(change));
  }
}

template CheckedMinimizer checked_minimizer<float>(std::string_view, const MinimizerSettings&);
template CheckedMinimizer checked_minimizer<double>(std::string_view, const MinimizerSettings&);
template class MinimizerCore<float>;
template class MinimizerCore<double>;

}  // namespace kinglet::detail
