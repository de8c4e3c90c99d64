#pragma once

#include <fmt/format.h>

#include <kinglet/error.hpp>
#include <utility>

namespace kinglet::detail {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace kinglet::detail
