#include "src/runtime/cpu/instruction_set.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <kinglet/device.hpp>
#include <vector>

#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

struct Description {
  std::string_view name;
  int vector_bits;
};

// In the order of InstructionSet.
constexpr std::array<Description, 5> descriptions{
    {{"baseline", 0}, {"sse4", 128}, {"avx2", 256}, {"avx512", 512}, {"neon", 128}}};

const Description& describe(InstructionSet set) {
  return descriptions.at(static_cast<std::size_t>(set));
}

std::vector<InstructionSet> detect() {
#if defined(__x86_64__)
  std::vector sets{InstructionSet::baseline};
  const auto targets = hwy::SupportedTargets();
  if ((targets & HWY_SSE4) != 0) sets.push_back(InstructionSet::sse4);
  if ((targets & HWY_AVX2) != 0) sets.push_back(InstructionSet::avx2);
  if ((targets & HWY_AVX3) != 0) sets.push_back(InstructionSet::avx512);
  return sets;
#else
  return {InstructionSet::neon};
#endif
}

int vector_bits_of(std::string_view cap) {
  const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
  for (const Description& description : descriptions) {
    if (std::ranges::equal(description.name, cap, {}, lower, lower)) return description.vector_bits;
  }
  fail("KINGLET_ISA is \"{}\"; use avx512, avx2, sse4, neon or baseline, or leave it unset", cap);
}

}  // namespace

std::string_view name_of(InstructionSet set) { return describe(set).name; }

std::span<const InstructionSet> supported_instruction_sets() {
  static const std::vector<InstructionSet> sets = detect();
  return sets;
}

InstructionSet choose_instruction_set(std::span<const InstructionSet> supported,
                                      std::string_view cap) {
  if (cap.empty()) return supported.back();
  const int most_bits = vector_bits_of(cap);
  InstructionSet choice = supported.front();
  for (const InstructionSet set : supported) {
    if (describe(set).vector_bits <= most_bits) choice = set;
  }
  return choice;
}

InstructionSet chosen_instruction_set() {
  static const InstructionSet choice = [] {
    const char* cap = std::getenv("KINGLET_ISA");
    return choose_instruction_set(supported_instruction_sets(), cap != nullptr ? cap : "");
  }();
  return choice;
}

}  // namespace kinglet::detail

std::string_view kinglet::instruction_set() {
  return detail::name_of(detail::chosen_instruction_set());
}
