#include <fmt/format.h>

#include <cmath>
#include <kinglet/history.hpp>
#include <string>

#include "src/base/atomic_file.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/training/loss_curve.hpp"

namespace kinglet {

void History::save_csv(const detail::FileName& path) const {
  std::string text = "epoch,loss,seconds,validation_loss,validation_accuracy,learning_rate\n";
  for (const Epoch& epoch : epochs) {
    text += fmt::format("{}", epoch.number);
    for (const double value : {epoch.loss, epoch.seconds, epoch.validation_loss,
                               epoch.validation_accuracy, epoch.learning_rate}) {
      text += std::isnan(value) ? "," : fmt::format(",{}", value);
    }
    text += '\n';
  }
  detail::write_atomically("History::save_csv", path.string(), {text});
}

void History::save_svg(const detail::FileName& path) const {
  const detail::FlushSubnormals standard_mode;  // the caller may trap on comparisons with NaN
  detail::write_atomically("History::save_svg", path.string(), {detail::loss_curve(*this)});
}

}  // namespace kinglet
