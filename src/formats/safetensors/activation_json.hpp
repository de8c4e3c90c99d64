#pragma once

#include <kinglet/detail/expression.hpp>

#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/json_writer.hpp"

namespace kinglet::detail {

// An activation is a list of operations, of which the last gives the result. Operands are places
// in the list: [["input"],["constant",2.0],["multiply",0,1]]. In a functor of several arguments,
// each input says which it is: ["input",1].
Json activation_json(const Expression& function);

// The result is what tracing a functor of those operations would give.
Expression read_activation(const JsonValue& json, int arity);

}  // namespace kinglet::detail
