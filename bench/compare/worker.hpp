#pragma once

// A worker answers each line of JSON on its input with one line on its output. By "call":
//   about    gives "version"
//   prepare  sets up a "variant" of a "task" on the problem in "folder", and writes its results to
//            the file "results" there, to be checked
//   time     repeats a prepared "variant" for about "seconds", and gives the best "seconds" a call
//   clear    forgets what was prepared
// A failure ends the worker, with a message on its error stream.

#include <chrono>
#include <concepts>
#include <cstddef>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace comparison {

using Json = nlohmann::json;

// Does the work so many times, and returns the seconds that it took.
using Measure = std::function<double(std::size_t calls)>;

template <std::invocable Work>
Measure by_the_clock(Work work) {
  return [work = std::move(work)](std::size_t calls) mutable {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t call = 0; call < calls; ++call) work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

struct Prepared {
  std::vector<float> results;
  Measure measure;
};

struct Worker {
  std::string version;
  std::function<Prepared(const Json& request)> prepare;
  std::map<std::string, std::function<Json(const Json& request)>> further_calls = {};
};

// Returns the exit status.
int serve(const Worker& worker);

// The problem.json of a request's folder, and one of its arrays.
Json read_problem(const Json& request);
std::vector<float> read_floats(const Json& request, const std::string& name);
void write_bytes(const Json& request, const std::string& name, std::span<const std::byte> bytes);

std::string path_in_folder(const Json& request, const std::string& name);

}  // namespace comparison
