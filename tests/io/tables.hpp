#pragma once

#include <gmock/gmock.h>

#include <kinglet/csv.hpp>

#include "tests/io/files.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <class T = double>
Array<T> csv(std::string_view text, const CsvOptions& options = {}) {
  return read_csv<T>(bytes_of(text), options);
}

template <class T = double>
std::string csv_error(std::string_view text, const CsvOptions& options = {}) {
  return error_from([&] { csv<T>(text, options); });
}

inline Table<float> table(std::string_view text, const TableOptions& options) {
  return read_table<float>(bytes_of(text), options);
}

inline std::string table_error(std::string_view text, const TableOptions& options) {
  return error_from([&] { table(text, options); });
}

}  // namespace kinglet::test
