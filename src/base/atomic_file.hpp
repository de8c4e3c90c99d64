#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace kinglet::detail {

// Makes the file hold the pieces, one after another. Whatever happens on the way, be it a kill or a
// full disk, it holds either all of them or what it held before. A link is followed, permissions
// are kept, and a pipe, a device or a descriptor such as /dev/stdout is simply written to. Throws
// in the name of `call`.
void write_atomically(std::string_view call, const std::string& path,
                      std::initializer_list<std::string_view> pieces);

// Throws what write_atomically would for the path, as far as that shows with nothing written.
void check_writable(std::string_view call, const std::string& path);

}  // namespace kinglet::detail
