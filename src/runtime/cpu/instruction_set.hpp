#pragma once

#include <span>
#include <string_view>

namespace kinglet::detail {

enum class InstructionSet { baseline, sse4, avx2, avx512, neon };

std::string_view name_of(InstructionSet set);

// Those that this processor runs, narrowest first.
std::span<const InstructionSet> supported_instruction_sets();

// The widest of `supported` that is no wider than the one `cap` names; an empty cap allows all.
InstructionSet choose_instruction_set(std::span<const InstructionSet> supported,
                                      std::string_view cap);

// The choice under KINGLET_ISA, which is read once.
InstructionSet chosen_instruction_set();

}  // namespace kinglet::detail
