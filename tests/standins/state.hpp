#pragma once

#include <mutex>
#include <string>

#include "tests/gpu/standin_control.hpp"

#define STANDIN_EXPORT extern "C" __attribute__((visibility("default")))

namespace kinglet::standin {

test::Standins& state();

// Every call into the stand-ins holds this.
std::unique_lock<std::recursive_mutex> lock();

// Counts a call, and says whether it was asked to fail.
bool fails(const std::string& call);

// For what a real library would answer by crashing, hanging or leaking.
[[noreturn]] void misuse(const std::string& what);

}  // namespace kinglet::standin
