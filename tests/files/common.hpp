#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <kinglet/kinglet.hpp>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/errors.hpp"

namespace kinglet::test {

using testing::AllOf;
using testing::HasSubstr;

// sin(phase + 1), sin(phase + 2), ...
template <class T = float>
std::vector<T> wave(std::size_t count, double phase = 0) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(std::sin(++phase));
  return values;
}

inline std::string fixture(const std::string& name) {
  return KINGLET_TESTS_DIR "/files/" + name + ".safetensors";
}

inline std::string contents(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

// Outputs are of order 1, and each passes through fewer than a hundred roundings that matter.
template <class Net, class T>
void expect_pytorchs_outputs(const std::string& name, const LoadOptions& options = {}) {
  Model<Net, T> model;
  load(model, fixture(name), options);
  const std::string all = contents(KINGLET_TESTS_DIR "/files/outputs.txt");
  std::istringstream line(all.substr(all.find(name + ' ') + name.size()));
  for (const T output : model.predict(wave<T>(3 * Net::input_size))) {
    double expected = 0;
    ASSERT_TRUE(line >> expected);
    EXPECT_NEAR(output, expected, 100 * std::numeric_limits<T>::epsilon()) << name;
  }
}

// A safetensors file of this header, unpadded.
inline std::string with_header(const std::string& header, const std::string& data = "") {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + header + data;
}

// The file with the first `from` in its header replaced. A ' stands for a quote in the metadata.
inline std::string edited(const std::string& file, const std::string& from, const std::string& to) {
  const auto quoted = [](const std::string& text) {
    std::string result;
    for (const char letter : text) result += letter == '\'' ? "\\\"" : std::string(1, letter);
    return result;
  };
  std::uint64_t length = 0;
  std::memcpy(&length, file.data(), sizeof(length));
  std::string header = file.substr(sizeof(length), length);
  header.replace(header.find(quoted(from)), quoted(from).size(), quoted(to));
  return with_header(header, file.substr(sizeof(length) + length));
}

// Runs `work` in another process, and returns the status that `waitpid` gives: 0 if it returned.
inline int in_another_process(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      work();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

// Gives each test an empty folder.
class InFolder : public testing::Test {
 public:
  InFolder() { std::filesystem::create_directories(folder_); }
  ~InFolder() override { std::filesystem::remove_all(folder_); }

 protected:
  // All that a Model or a Trainer holds.
  [[nodiscard]] std::string saved(const auto& object) const {
    save(object, folder_ / "copy");
    return contents(folder_ / "copy");
  }

  // The message with which `load` refuses these bytes, after which nothing must have changed.
  template <class... Options>
  std::string refusal(auto& object, const std::string& bytes, const Options&... options) const {
    const std::string before = saved(object);
    const std::string message = error_from([&] { load(object, std::span(bytes), options...); });
    EXPECT_TRUE(saved(object) == before) << message;
    return message;
  }

  std::filesystem::path folder_ = testing::TempDir() + "kinglet-files-" + std::to_string(getpid());
  std::string path_ = folder_ / "model.safetensors";
};

}  // namespace kinglet::test
