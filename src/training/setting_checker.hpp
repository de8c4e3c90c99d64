#pragma once

#include <cstdint>
#include <kinglet/count.hpp>
#include <limits>
#include <string_view>

#include "src/base/fail.hpp"
#include "src/training/settings.hpp"

namespace kinglet::detail {

// Checks the fields of the struct named `owner`. Every comparison is written so that NaN fails it.
template <class T>
class SettingChecker {
 public:
  SettingChecker(std::string_view call, std::string_view owner) : call_(call), owner_(owner) {}

  // The update may multiply the value by as much as 1 / headroom.
  void magnitude(std::string_view name, double value, double headroom = 1) const {
    if (!(value >= 0 && value <= std::numeric_limits<double>::max())) {
      refuse(name, value, "must be finite and not negative");
    }
    if (value > std::numeric_limits<T>::max() * headroom) unfit(name, value, "large");
  }

  void positive(std::string_view name, double value) const {
    if (!(value > 0)) refuse(name, value, "must be greater than 0");
    magnitude(name, value);
    if (value < std::numeric_limits<T>::min()) unfit(name, value, "small");
  }

  void decay_rate(std::string_view name, double value) const {
    if (!(value >= 0 && value < 1)) refuse(name, value, "must be at least 0 and less than 1");
    if (static_cast<T>(value) == 1) unfit(name, value, "close to 1");
  }

  void share(std::string_view name, double value) const {
    if (!(value >= 0 && value <= 1)) refuse(name, value, "must be from 0 to 1");
  }

  void count(std::string_view name, Count value) const {
    if (value < 0) refuse(name, static_cast<double>(std::int64_t{value}), "must not be negative");
  }

  [[noreturn]] void refuse(std::string_view name, double value, std::string_view rule) const {
    fail("{}: {}'s {} is {}, but {}", call_, owner_, name, value, rule);
  }

 private:
  [[noreturn]] void unfit(std::string_view name, double value, std::string_view how) const {
    fail("{}: {}'s {} is {}, which is too {} for {}", call_, owner_, name, value, how,
         precision_name<T>);
  }

  std::string_view call_;
  std::string_view owner_;
};

}  // namespace kinglet::detail
