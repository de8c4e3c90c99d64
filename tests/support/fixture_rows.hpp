#pragma once

#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace kinglet::test {

using FixtureRows = std::map<std::string, std::vector<double>>;

// Of a file under tests/, in which each line is a name and its values.
inline FixtureRows read_rows(const std::string& path) {
  FixtureRows rows;
  std::ifstream file(KINGLET_TESTS_DIR "/" + path);
  for (std::string line, key; std::getline(file, line);) {
    std::istringstream words(line);
    words >> key;
    rows[key].assign(std::istream_iterator<double>(words), {});
  }
  return rows;
}

}  // namespace kinglet::test
