#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace kinglet::standin {

enum class Language { cuda, metal };

inline constexpr std::size_t most_arguments = 32;

struct Entry {
  std::vector<std::size_t> slots;  // for each parameter: its place, or its [[buffer(n)]]
  unsigned thread_limit = 1024;    // from __launch_bounds__
};

// A GPU source, compiled for the host and kept on disk.
class Program {
 public:
  // Throws a std::runtime_error that holds the compiler's log.
  Program(Language language, const std::string& source, bool flushes_floats);

  [[nodiscard]] const Entry* find(const std::string& name) const;
  [[nodiscard]] bool flushes_floats() const { return flushes_floats_; }

  // Most programs in tests run for less time than optimising them would take. So each starts
  // unoptimised, and is compiled again once it has run for about that long.
  void* code_of(const std::string& name, bool profiled);
  void add_run_time(std::chrono::nanoseconds time) { run_time_ += time; }

 private:
  enum class Build { quick, optimised, profiled };

  void read_entry(const std::string& line);
  [[nodiscard]] std::string options_of(Build build) const;
  [[nodiscard]] std::string file_of(Build build) const;
  void* library(Build build);

  Language language_;
  bool flushes_floats_;
  std::string text_;
  std::map<std::string, Entry> entries_;
  std::map<Build, void*> libraries_;
  std::chrono::nanoseconds run_time_{0};
};

}  // namespace kinglet::standin
