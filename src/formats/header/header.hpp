#pragma once

// A model as C++ source.

#include <string>
#include <string_view>

#include "src/formats/safetensors/stored_model.hpp"

namespace kinglet::detail {

// The namespace for a header with this file name, less its extension. Throws if there can be none.
std::string namespace_for(std::string_view stem);

std::string header_text(const StoredModel& model, const std::string& name);

// An expression with exactly that value, as a double or as a float.
std::string number_text(double value, bool is_double);

// The definition of a struct whose trace is `function`.
std::string functor_text(const Expression& function, std::string_view name);

}  // namespace kinglet::detail
