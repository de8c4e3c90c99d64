#pragma once

#include <string_view>

#include "src/training/trainer_state.hpp"

namespace kinglet::detail {

inline constexpr std::string_view fit_call = "Trainer::fit";

template <class T>
History run_fit(TrainerState<T>& trainer, Samples<T> samples, OptimizerSettings optimizer,
                const FitOptions& options);

}  // namespace kinglet::detail
