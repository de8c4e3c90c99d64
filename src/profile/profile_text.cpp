#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <kinglet/profile.hpp>
#include <ostream>

#include "src/profile/clock.hpp"
#include "src/runtime/gpu/devices.hpp"

namespace kinglet {
namespace {

std::string as_rate(double amount, double seconds, std::string_view unit) {
  return seconds > 0 ? fmt::format("{:.1f} {}", amount / seconds / 1e9, unit) : "";
}

std::string as_percent(double share) {
  return share > 0 ? fmt::format("{:.0f}%", 100 * share) : "";
}

std::string table_of(const Profile& profile) {
  std::size_t name_width = 5;
  double seconds = 0;
  double flops = 0;
  for (const ProfileRow& row : profile.rows) {
    name_width = std::max(name_width, row.name.size());
    seconds += row.seconds;
    flops += row.flops;
  }
  std::string text;
  const auto add_line = [&](const std::array<std::string, 8>& cells) {
    text +=
        fmt::format("{:>3}  {:<{}}  {:<15}  {:>9}  {:>6}  {:>13}  {:>7}  {}", cells[0], cells[1],
                    name_width, cells[2], cells[3], cells[4], cells[5], cells[6], cells[7]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  const auto add_row = [&](const ProfileRow& row) {
    add_line({row.layer > 0 ? std::to_string(row.layer) : "", row.name, row.pass,
              detail::as_time(row.seconds), seconds > 0 ? as_percent(row.seconds / seconds) : "",
              row.bytes > 0 ? as_rate(row.bytes, row.seconds, "GB/s   ")
                            : as_rate(row.flops, row.seconds, "GFLOP/s"),
              as_percent(row.share_of_peak), row.kernels});
  };
  add_line({"#", "Layer", "Pass", "Time", "Of all", "Rate", "Of peak", "Kernels"});
  for (const ProfileRow& row : profile.rows) add_row(row);
  const double peak = seconds * profile.peak_flops;
  add_row({.name = "Total",
           .seconds = seconds,
           .flops = flops,
           .share_of_peak = peak > 0 ? flops / peak : 0});
  return text +
         fmt::format("On one thread with {}, peak is {} in multiply-adds and {} in a copy.\n",
                     instruction_set(), as_rate(profile.peak_flops, 1, "GFLOP/s"),
                     as_rate(profile.peak_bytes, 1, "GB/s"));
}

std::string count_of(auto count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string Profile::text() const {
  const bool on_cpu = device == Device::cpu;
  const std::string step =
      fmt::format("A step of {} on {} takes {}: {}", count_of(samples, "sample"),
                  on_cpu ? count_of(threads, "thread") : std::string(detail::name_of(device)),
                  detail::as_time(step_seconds), as_rate(step_flops, step_seconds, "GFLOP/s"));
  if (on_cpu) {
    return fmt::format("{}{}, {:.0f}% of peak.\n", table_of(*this), step, 100 * step_share_of_peak);
  }
  return step + ".\nA GPU runs it as one recorded sequence, so its layers are not timed apart.\n";
}

std::ostream& operator<<(std::ostream& stream, const Profile& profile) {
  return stream << profile.text();
}

}  // namespace kinglet
