#pragma once

#include <functional>
#include <string>

namespace kinglet::test {

// The message of the Error that `action` throws. Fails the test if it throws none.
std::string error_from(const std::function<void()>& action);

}  // namespace kinglet::test
