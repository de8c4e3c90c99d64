#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>

#include "src/formats/safetensors/stored_model.hpp"
#include "src/graph/make_plan.hpp"
#include "tests/support/reference.hpp"

namespace kinglet::test {

// Floats between -1 and 1, in no order.
inline Values scattered(std::size_t count, double phase = 0) {
  Values values(count);
  for (double& value : values) value = static_cast<float>(std::sin(phase += 2.4));
  return values;
}

inline detail::StoredModel with_weights(const detail::NetworkDescription& network,
                                        bool is_double = false) {
  const detail::Plan plan = detail::make_plan(network);
  detail::StoredModel model{network, scattered(plan.stored_count()), is_double};
  for (double& value : model.values) value /= is_double ? 3 : 2;
  for (const detail::PlannedLayer& layer : plan.layers) {
    if (!std::holds_alternative<detail::BatchNormSpec>(layer.description.spec)) continue;
    for (double& variance :
         std::span(model.values).subspan(layer.fixed[1].offset, std::size_t(layer.input[0]))) {
      variance = static_cast<float>(variance + 1);
    }
  }
  return model;
}

// For any number of samples, by the reference.
inline Values outputs_of(const detail::StoredModel& model, const Values& inputs) {
  const detail::Plan plan = detail::make_plan(model.network);
  if (plan.stored_count() != model.values.size()) throw std::logic_error("a wrong count of values");
  const auto size = static_cast<std::size_t>(plan.input_size);
  Values outputs;
  for (std::size_t sample = 0; sample < inputs.size() / size; ++sample) {
    const Values output = ReferencePass(plan, model.values, row_of(inputs, sample, size)).output();
    outputs.insert(outputs.end(), output.begin(), output.end());
  }
  return outputs;
}

// By default, some eighty roundings to float of a value of that size or of 1.
inline void expect_close(const Values& actual, const Values& expected, double tolerance = 1e-5) {
  ASSERT_EQ(actual.size(), expected.size());
  ASSERT_FALSE(expected.empty());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_NEAR(actual[i], expected[i], tolerance * std::max(1.0, std::abs(expected[i]))) << i;
  }
}

// A new folder, which is removed with this object.
class Folder {
 public:
  Folder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  std::string write(const std::string& name, const std::string& bytes) const {
    std::ofstream(*this / name, std::ios::binary) << bytes;
    return *this / name;
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    std::ifstream file(*this / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "kinglet-convert-XXXXXX";
};

}  // namespace kinglet::test
