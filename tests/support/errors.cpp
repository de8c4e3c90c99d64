#include "tests/support/errors.hpp"

#include <gtest/gtest.h>

#include <kinglet/error.hpp>

namespace kinglet::test {

std::string error_from(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "no kinglet::Error was thrown";
  return {};
}

}  // namespace kinglet::test
