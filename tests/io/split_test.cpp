#include <gmock/gmock.h>

#include <algorithm>
#include <kinglet/split.hpp>
#include <numeric>
#include <tuple>

#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Split, KeepsSamplesWithTheirLabels) {
  std::vector<float> x(200);
  std::vector<int> y(100);
  std::iota(x.begin(), x.end(), 0.0F);
  std::iota(y.begin(), y.end(), 0);
  const auto sets = split(x, y, {.validation = 0.25, .seed = Seed{1}});
  EXPECT_THAT(sets.x.shape(), ElementsAre(75, 2));
  EXPECT_THAT(sets.validation_x.shape(), ElementsAre(25, 2));
  std::vector<int> seen;
  for (const auto& [part, labels] :
       {std::tie(sets.x, sets.y), std::tie(sets.validation_x, sets.validation_y)}) {
    for (std::size_t i = 0; i < labels.size(); ++i) EXPECT_EQ(part[2 * i + 1], 2 * labels[i] + 1);
    seen.insert(seen.end(), labels.begin(), labels.end());
  }
  EXPECT_THAT(seen, testing::UnorderedElementsAreArray(y));
  EXPECT_TRUE(std::ranges::equal(sets.y, split(y, y, {.validation = 0.25, .seed = Seed{1}}).y));
  EXPECT_FALSE(std::ranges::equal(sets.y, split(y, y, {.validation = 0.25, .seed = Seed{2}}).y));

  EXPECT_THAT(error_from([&] { std::ignore = split(sets.x, y); }),
              HasSubstr("not the same number of samples"));
  EXPECT_THAT(error_from([&] { std::ignore = split(x, y, {.validation = 20}); }),
              HasSubstr("between 0 and 1"));
}

TEST(Split, GivesEachClassItsShare) {
  std::vector<int> y(100);
  for (std::size_t i = 0; i < y.size(); i += 10) y[i] = 1;
  for (int seed = 0; seed < 20; ++seed) {
    const auto sets = split(y, y, {.seed = Seed{seed}, .stratify = true});
    EXPECT_EQ(std::ranges::count(sets.validation_y, 1), 2);
  }
}

}  // namespace
}  // namespace kinglet::test
