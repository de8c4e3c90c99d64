#include "tests/standins/state.hpp"

#include <cstdio>
#include <cstdlib>

namespace kinglet::standin {
namespace {

void print_profile() {
  std::fprintf(stderr, "%-36s %8s %8s %14s %10s %10s\n", "entry", "warps", "working",
               "multiply-adds", "accesses", "scattered");
  for (const test::LaunchProfile& launch : state().profile) {
    std::fprintf(stderr, "%-36s %8zu %8zu %14llu %10zu %10zu\n", launch.entry.c_str(), launch.warps,
                 launch.working_warps, static_cast<unsigned long long>(launch.multiply_adds),
                 launch.accesses, launch.scattered_accesses);
  }
}

test::Standins from_environment() {
  test::Standins standins;
  if (const char* bytes = std::getenv("KINGLET_STANDIN_MEMORY")) {
    standins.settings.memory_bytes = std::strtoull(bytes, nullptr, 10);
  }
  if (const char* request = std::getenv("KINGLET_STANDIN_FAIL")) {
    const std::string text = request;
    const std::size_t comma = text.find(',');
    standins.fail(text.substr(0, comma),
                  comma == std::string::npos ? 0 : std::stoi(text.substr(comma + 1)));
  }
  standins.settings.find_races = std::getenv("KINGLET_STANDIN_RACES") != nullptr;
  if (std::getenv("KINGLET_STANDIN_PROFILE") != nullptr) {
    standins.settings.profile = true;
    std::atexit(print_profile);
  }
  return standins;
}

}  // namespace

// Nothing here is ever destroyed, since a program's static objects may hold a GPU.
test::Standins& state() {
  static test::Standins& standins = *new test::Standins(from_environment());
  return standins;
}

std::unique_lock<std::recursive_mutex> lock() {
  static std::recursive_mutex& mutex = *new std::recursive_mutex;
  return std::unique_lock(mutex);
}

bool fails(const std::string& call) {
  ++state().counters.calls[call];
  test::StandinSettings& settings = state().settings;
  if (call != settings.failing_call || settings.calls_before_failure-- > 0) return false;
  settings.failing_call.clear();
  return true;
}

void misuse(const std::string& what) {
  std::fprintf(stderr, "GPU stand-in: %s\n", what.c_str());
  std::abort();
}

STANDIN_EXPORT test::Standins* kinglet_standins() { return &state(); }

}  // namespace kinglet::standin
