#pragma once

// RapidCheck for this folder's tests. Runs are seeded; RC_PARAMS="seed=7 max_success=10000" changes
// the seed and the number of cases.

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <functional>
#include <initializer_list>

namespace kinglet::test {

// Each of these draws from the running property, and shrinks towards its first choice.
int draw(int least, int most);
inline bool one_in(int count) { return draw(1, count) == count; }

template <class Value>
Value draw_from(std::initializer_list<Value> choices) {
  return choices.begin()[draw(0, static_cast<int>(choices.size()) - 1)];
}

// Runs checks that use GoogleTest's EXPECT. The first that fails fails the case, so that it
// shrinks, unless `is_fair` then says that the case is to be drawn again.
void require(const std::function<void()>& checks, const std::function<bool()>& is_fair = {});

}  // namespace kinglet::test
