#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <vector>

// Benchmarks as the library sees them, which is without Google Benchmark.
namespace kinglet::detail {

// Makes that many calls, and returns the seconds that they took.
using TimedCalls = std::function<double(std::size_t)>;

// Something to time.
struct Subject {
  TimedCalls calls;
  // Of one call. A subject is judged by its FLOPs, or else by its bytes, or else by its time alone.
  double flops = 0;
  double bytes = 0;
  std::function<double()> peak = {};  // measures the most of those that a second allows
  std::string label = {};
  TimedCalls rival = {};  // is timed in turn with `calls`, for a ratio that noise leaves alone
};

struct Benchmark {
  std::string name;
  std::function<Subject()> prepare;
};

// The least time over repeats, with the peak from before and after them.
class Measurement {
 public:
  // Warms the subject up and makes the first repeats, so that even a slow one gets several.
  explicit Measurement(Subject subject);

  void repeat();

  [[nodiscard]] std::size_t calls_in_repeat() const { return calls_; }
  [[nodiscard]] double seconds() const { return least_; }  // of one call
  [[nodiscard]] const std::string& label() const { return subject_.label; }
  [[nodiscard]] std::vector<std::pair<std::string, double>> counters() const;

 private:
  Subject subject_;
  std::size_t calls_ = 1;
  double first_peak_ = 0;
  double least_ = std::numeric_limits<double>::infinity();
  double rivals_least_ = std::numeric_limits<double>::infinity();
};

}  // namespace kinglet::detail
