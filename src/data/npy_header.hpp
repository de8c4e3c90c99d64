#pragma once

#include <string>

#include "src/data/stored_array.hpp"

// An .npy file starts with "\x93NUMPY", two bytes of version, the length of a text, and that text:
// a Python dictionary such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }.
namespace kinglet::detail {

StoredArray read_npy_header(std::string_view path, ByteSource& source, const FileLimits& limits);

std::string npy_header(const StoredArray& array);

}  // namespace kinglet::detail
