#include "tests/standins/program.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "tests/standins/state.hpp"

namespace kinglet::standin {
namespace {

constexpr std::chrono::milliseconds time_to_optimise{700};
constexpr std::size_t nowhere = std::string::npos;

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string between(const std::string& text, const std::string& before, char after) {
  const std::size_t found = text.find(before);
  if (found == nowhere) return {};
  const std::size_t start = found + before.size();
  return text.substr(start, text.find(after, start) - start);
}

// Turns Metal's `uint name [[attribute]];` into a reference to the emulator's variable.
std::string with_builtin_bound(const std::string& line) {
  static const char* const symbols[][2] = {{"thread_index_in_simdgroup", "standin_lane"},
                                           {"simdgroup_index_in_threadgroup", "standin_warp"},
                                           {"threadgroup_position_in_grid", "standin_block"},
                                           {"threads_per_threadgroup", "standin_block_size"}};
  if (!line.starts_with("uint ")) return line;
  for (const auto& [attribute, symbol] : symbols) {
    if (between(line, "[[", ']') != attribute) continue;
    return "extern __constant " + line.substr(0, line.find("[[")) + "__asm__(\"" + symbol + "\");";
  }
  return line;
}

}  // namespace

Program::Program(Language language, const std::string& source, bool flushes_floats)
    : language_(language),
      // The host has one switch for both precisions, and CUDA never flushes a double.
      flushes_floats_(flushes_floats && source.find("Real = double") == nowhere) {
  ++state().counters.compiles;
  if (fails("compile"))
    throw std::runtime_error("error: the stand-in was told to fail this compile");
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(language == Language::cuda ? "extern \"C\" __global__ "
                                                    : "kernel void ")) {
      read_entry(line);
    }
    text_ += (language == Language::metal ? with_builtin_bound(line) : line) + '\n';
  }
  const bool was_optimised = std::filesystem::exists(file_of(Build::optimised));
  library(state().settings.is_instrumented() ? Build::profiled
          : was_optimised                    ? Build::optimised
                                             : Build::quick);
}

void Program::read_entry(const std::string& line) {
  Entry entry;
  const std::string bounds = between(line, "__launch_bounds__(", ')');
  if (!bounds.empty()) entry.thread_limit = static_cast<unsigned>(std::stoul(bounds));
  const std::size_t open = line.find('(', bounds.empty() ? 0 : line.find(')'));
  const std::size_t start = line.rfind(' ', open) + 1;
  const std::string name = line.substr(start, open - start);

  std::istringstream parameters(line.substr(open + 1, line.find('{') - open - 1));
  for (std::string parameter; std::getline(parameters, parameter, ',');) {
    const auto refuse = [&](const char* reason) {
      throw std::runtime_error(
          std::string("error: ").append(name).append(reason).append(parameter));
    };
    if (parameter.find('*') == nowhere) refuse(" may take only pointers, not ");
    std::size_t slot = entry.slots.size();
    if (language_ == Language::metal) {
      const std::string index = between(parameter, "[[buffer(", ')');
      if (index.empty()) refuse(" needs a buffer index for ");
      slot = std::stoul(index);
      if (slot > 30) refuse(" has a buffer index above 30 for ");
      for (const std::size_t taken : entry.slots) {
        if (taken == slot) refuse(" uses a buffer index again for ");
      }
    }
    if (slot >= most_arguments) refuse(" has too many parameters from ");
    entry.slots.push_back(slot);
  }
  entries_[name] = entry;
}

const Entry* Program::find(const std::string& name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? &found->second : nullptr;
}

void* Program::code_of(const std::string& name, bool profiled) {
  const bool optimised = run_time_ > time_to_optimise || libraries_.contains(Build::optimised);
  const Build build = profiled ? Build::profiled : optimised ? Build::optimised : Build::quick;
  void* code = dlsym(library(build), name.c_str());
  if (code == nullptr) misuse("the compiled source has no " + name);
  return code;
}

std::string Program::options_of(Build build) const {
  std::string options = language_ == Language::cuda
                            ? "-x c++ -std=c++17 -fno-exceptions -include cuda_builtins.h"
                            : STANDIN_METAL_OPTIONS;
  options +=
      " -nostdinc -isystem '" STANDIN_SHIMS
      "' -Wno-pass-failed -ffp-contract=off -fno-math-errno -fno-strict-aliasing -fno-vectorize"
      " -fno-slp-vectorize -fPIC -shared -nostdlib -Wl,-Bsymbolic";
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) options += " -mfma";
#endif
  if (build == Build::profiled) {
    options += " -DSTANDIN_PROFILE -fsanitize-coverage=func,trace-loads,trace-stores";
  }
  return options + (build == Build::quick ? " -O0" : " -O1");
}

std::string Program::file_of(Build build) const {
  std::string everything = STANDIN_CLANG + options_of(build) + text_;
  for (const char* shim : {"/emulator.h", "/cuda_builtins.h", "/metal_stdlib"}) {
    everything += read_file(std::string(STANDIN_SHIMS) + shim);
  }
  return STANDIN_FOLDER "/cache/" + std::to_string(std::hash<std::string>()(everything)) + ".so";
}

void* Program::library(Build build) {
  if (libraries_.contains(build)) return libraries_[build];
  const std::string file = file_of(build);
  if (!std::filesystem::exists(file)) {
    std::filesystem::create_directories(STANDIN_FOLDER "/cache");
    // Other processes may be compiling the same source.
    const std::string draft = file + "." + std::to_string(getpid());
    std::ofstream(draft + ".source") << text_;
    const std::string command =
        "'" STANDIN_CLANG "' " + options_of(build) + " '" + draft + ".source' -o '" + draft +
        "' -L'" STANDIN_FOLDER "' -lkinglet_standins -lm 2>'" + draft + ".log'";
    const int status = std::system(command.c_str());
    const std::string log = read_file(draft + ".log");
    std::filesystem::remove(draft + ".log");
    if (status != 0) throw std::runtime_error(log);  // the source stays, for the log refers to it
    std::filesystem::remove(draft + ".source");
    std::filesystem::rename(draft, file);
  }
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return libraries_[build] = handle;
}

}  // namespace kinglet::standin
