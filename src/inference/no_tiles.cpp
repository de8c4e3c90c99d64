// Stands in for src/prediction/tiles.cpp where the trainer's kernels are left out.

#include <kinglet/error.hpp>
#include <typeinfo>

#include "src/prediction/tiles.hpp"

namespace kinglet::detail {

// This file's symbols are hidden, and so is every other copy of one that it names. A plug-in that
// catches an Error therefore does not export its type.
[[gnu::used]] static const std::type_info* const error_type = &typeid(Error);

template <class T>
Tiles<T> make_tiles(const Plan& /*plan*/, InstructionSet /*set*/) {
  return {};
}

template Tiles<float> make_tiles(const Plan&, InstructionSet);
template Tiles<double> make_tiles(const Plan&, InstructionSet);

}  // namespace kinglet::detail
