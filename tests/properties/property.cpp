#include "tests/properties/property.hpp"

#include <gtest/gtest-spi.h>

#include <cstdlib>
#include <string>

#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

// RapidCheck reads its settings from the environment, at the first property.
class DefaultSettings : public ::testing::Environment {
  void SetUp() override {
    const char* const given = std::getenv("RC_PARAMS");
    std::string settings = given != nullptr ? given : "";
    const auto lacks = [&](const char* key) { return settings.find(key) == std::string::npos; };
    if (lacks("seed=")) settings += " seed=1";
    if (lacks("max_success=") && sweeps_are_sampled()) settings += " max_success=15";
    setenv("RC_PARAMS", settings.c_str(), 1);
  }
};

[[maybe_unused]] const auto* const defaults = AddGlobalTestEnvironment(new DefaultSettings);

}  // namespace

int draw(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

void require(const std::function<void()>& checks, const std::function<bool()>& is_fair) {
  ::testing::TestPartResultArray results;
  {
    const ::testing::ScopedFakeTestPartResultReporter reporter(&results);
    checks();
  }
  for (int index = 0; index < results.size(); ++index) {
    const ::testing::TestPartResult& result = results.GetTestPartResult(index);
    if (!result.failed()) continue;
    RC_PRE(!is_fair || is_fair());
    RC_FAIL(std::string(result.file_name()) + ":" + std::to_string(result.line_number()) + ": " +
            result.message());
  }
}

}  // namespace kinglet::test
