#include "src/training/loss_curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

namespace kinglet::detail {
namespace {

constexpr int width = 720;
constexpr int height = 420;
// The edges of the plot.
constexpr double left = 84;
constexpr double right = width - 28;
constexpr double top = 44;
constexpr double bottom = height - 52;

struct Series {
  std::string_view name;
  std::string_view color;
  double Epoch::* value;
};

constexpr Series training{"training", "#0072b2", &Epoch::loss};
constexpr Series validation{"validation", "#d55e00", &Epoch::validation_loss};

// Beyond this, the ends of an axis could overflow.
bool can_draw(double value) { return std::abs(value) < 1e200; }

// Takes values, or their logarithms, from `low` to `high`. Ticks stand at multiples of `step`.
struct Axis {
  double low = 0;
  double high = 1;
  double step = 1;
  bool is_logarithmic = false;

  [[nodiscard]] double place(double value, double from, double to) const {
    return std::lerp(from, to, ((is_logarithmic ? std::log10(value) : value) - low) / (high - low));
  }

  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> result;
    const double first = std::ceil(low / step - 1e-6);
    for (int i = 0; (first + i) * step <= high + 1e-6 * step; ++i) {
      const double tick = (first + i) * step;
      result.push_back(is_logarithmic ? std::pow(10, tick) : tick);
    }
    return result;
  }
};

// 1, 2 or 5 times a power of ten, such that at most eight steps cover `range`.
double round_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 8)));
  for (const double multiple : {1, 2, 5}) {
    if (8 * multiple * power >= range) return multiple * power;
  }
  return 10 * power;
}

Axis epoch_axis(const std::vector<Epoch>& epochs) {
  if (epochs.empty()) return {};
  const auto [first, last] = std::ranges::minmax(epochs, {}, &Epoch::number);
  const double margin = first.number == last.number ? 1 : 0;
  const double low = static_cast<double>(first.number) - margin;
  const double high = static_cast<double>(last.number) + margin;
  return {low, high, std::max(1.0, round_step(high - low))};
}

Axis loss_axis(const std::vector<Epoch>& epochs) {
  std::vector<double> losses;
  for (const Epoch& epoch : epochs) {
    for (const double loss : {epoch.loss, epoch.validation_loss}) {
      if (can_draw(loss)) losses.push_back(loss);
    }
  }
  if (losses.empty()) return {};
  const auto [least, most] = std::ranges::minmax(losses);
  Axis axis{least, most};
  if (least > 1e-200 && most > 30 * least) {
    axis = {std::log10(least), std::log10(most), 1, true};
    axis.step = std::max(1.0, round_step(axis.high - axis.low));
  } else {
    const double size = std::max(std::abs(least), std::abs(most));
    if (most - least <= 1e-4 * size || size < 1e-200) {
      const double margin = size < 1e-200 ? 1 : size / 100;
      axis = {least - margin, most + margin};
    }
    axis.step = round_step(axis.high - axis.low);
  }
  axis.low = std::floor(axis.low / axis.step) * axis.step;
  axis.high = std::ceil(axis.high / axis.step) * axis.step;
  return axis;
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' {}/>\n", x1, y1, x2, y2, style);
}

std::string text(double x, double y, std::string_view anchor, std::string_view words) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     words);
}

class Plot {
 public:
  explicit Plot(const History& history)
      : history_(history), across_(epoch_axis(history.epochs)), up_(loss_axis(history.epochs)) {}

  [[nodiscard]] std::string axes() const {
    std::string svg;
    for (const double tick : up_.ticks()) {
      svg += line(left, y(tick), right, y(tick), "stroke='#e4e4e4'");
      svg += text(left - 8, y(tick) + 4, "end", fmt::format("{:g}", tick));
    }
    for (const double tick : across_.ticks()) {
      svg += line(x(tick), bottom, x(tick), bottom + 5, "stroke='#555'");
      svg += text(x(tick), bottom + 20, "middle", fmt::format("{:.0f}", tick));
    }
    return svg + line(left, bottom, right, bottom, "stroke='#555'") +
           text((left + right) / 2, bottom + 40, "middle", "epoch") +
           text(left - 8, top - 18, "end", "loss");
  }

  // With its entry in the legend. A value that is not finite leaves a gap.
  [[nodiscard]] std::string curve(const Series& series, double legend_x) const {
    constexpr std::size_t most_dots = 40;
    std::string path;
    std::string dots;
    bool is_joined = false;
    for (const Epoch& epoch : history_.epochs) {
      const double value = epoch.*series.value;
      if (can_draw(value)) {
        const double across = x(static_cast<double>(epoch.number));
        path += fmt::format("{}{:.1f} {:.1f}", is_joined ? 'L' : 'M', across, y(value));
        if (history_.epochs.size() <= most_dots) {
          dots += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'/>\n", across,
                              y(value), series.color);
        }
      }
      is_joined = can_draw(value);
    }
    if (path.empty()) return {};
    const std::string style = fmt::format(
        "fill='none' stroke='{}' stroke-width='2' stroke-linejoin='round'", series.color);
    return fmt::format("<path d='{}' {}/>\n", path, style) + dots +
           line(legend_x, top - 22, legend_x + 22, top - 22, style) +
           text(legend_x + 28, top - 18, "start", series.name);
  }

  [[nodiscard]] std::string best_epoch(double legend_x) const {
    constexpr std::string_view style = "stroke='#555' stroke-dasharray='4 3'";
    const auto best = static_cast<double>(history_.best_epoch);
    if (best == 0 || best < across_.low || best > across_.high) return {};
    return line(x(best), top, x(best), bottom, style) +
           line(legend_x, top - 22, legend_x + 22, top - 22, style) +
           text(legend_x + 28, top - 18, "start",
                fmt::format("best epoch: {}", history_.best_epoch));
  }

 private:
  [[nodiscard]] double x(double epoch) const { return across_.place(epoch, left, right); }
  [[nodiscard]] double y(double loss) const { return up_.place(loss, bottom, top); }

  const History& history_;
  Axis across_;
  Axis up_;
};

}  // namespace

std::string loss_curve(const History& history) {
  const Plot plot(history);
  return fmt::format(
             "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} "
             "{1}' "
             "font-family='sans-serif' font-size='13' fill='#222'>\n"
             "<title>Loss by epoch</title>\n<rect width='{0}' height='{1}' fill='white'/>\n",
             width, height) +
         plot.axes() + plot.best_epoch(left + 390) + plot.curve(training, left + 150) +
         plot.curve(validation, left + 262) + "</svg>\n";
}

}  // namespace kinglet::detail
