#include "bench/compare/worker.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <utility>

namespace comparison {
namespace {

constexpr double shortest_block = 2e-3;  // seconds, as in serve.py

struct Timed {
  Measure measure;
  std::size_t calls = 1;

  double best_seconds(double seconds) {
    using Clock = std::chrono::steady_clock;
    double best = std::numeric_limits<double>::infinity();
    const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
    do {
      const double block = measure(calls);
      best = std::min(best, block / static_cast<double>(calls));
      if (block < shortest_block) calls *= 2;
    } while (Clock::now() < deadline);
    return best;
  }
};

Json answer(const Worker& worker, const Json& request, std::map<std::string, Timed>& prepared) {
  const std::string call = request.at("call");
  if (call == "about") return {{"version", worker.version}};
  if (call == "prepare") {
    Prepared work = worker.prepare(request);
    prepared[request.at("variant")] = {std::move(work.measure)};
    write_bytes(request, request.at("results"), std::as_bytes(std::span(work.results)));
    return Json::object();
  }
  if (call == "time") {
    return {{"seconds", prepared.at(request.at("variant")).best_seconds(request.at("seconds"))}};
  }
  if (call == "clear") {
    prepared.clear();
    return Json::object();
  }
  if (!worker.further_calls.contains(call)) throw std::runtime_error("unknown request " + call);
  return worker.further_calls.at(call)(request);
}

}  // namespace

int serve(const Worker& worker) try {
  std::map<std::string, Timed> prepared;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << answer(worker, Json::parse(line), prepared) << std::endl;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

std::string path_in_folder(const Json& request, const std::string& name) {
  return request.at("folder").get<std::string>() + "/" + name;
}

Json read_problem(const Json& request) {
  return Json::parse(std::ifstream(path_in_folder(request, "problem.json")));
}

std::vector<float> read_floats(const Json& request, const std::string& name) {
  const std::string path = path_in_folder(request, name);
  std::vector<float> values(std::filesystem::file_size(path) / sizeof(float));
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(values.data()), std::ssize(values) * std::streamsize{4});
  if (!file) throw std::runtime_error("cannot read " + path);
  return values;
}

void write_bytes(const Json& request, const std::string& name, std::span<const std::byte> bytes) {
  const std::string path = path_in_folder(request, name);
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace comparison
