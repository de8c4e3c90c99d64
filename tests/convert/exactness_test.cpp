// Where one unit of rounding changes a count or an integer. The values are ONNX Runtime's.

#include <gmock/gmock.h>

#include <kinglet/any_predictor.hpp>

#include "tests/convert/sketch.hpp"

namespace kinglet::test {
namespace {

using testing::ElementsAre;

// By the kernels, since the reference computes in double.
std::vector<float> in_float(const Sketch& sketch, const std::vector<float>& x) {
  const Folder folder;
  write_model_file(sketch.model(), folder / "a.safetensors");
  AnyPredictor predict(folder / "a.safetensors");
  std::vector<float> y(x.size() / predict.input_size() * predict.output_size());
  predict(x, y);
  return y;
}

TEST(Exactness, ARangeCountsWithItsStoredNumbers) {
  Sketch s({batch, 1});
  const auto count = [&](const std::vector<std::string>& inputs) {
    s("Add", {"x", s("Range", inputs)});
    return s.run({0}).size();
  };
  EXPECT_EQ(count({s.number(0), s.number(0.3), s.number(0.1)}), 4U);
  EXPECT_EQ(count({s.number(0), s.number(2.1), s.number(0.3)}), 7U);
  EXPECT_EQ(count({s.list({0x1p25 + 1}), s.list({0x1p25 + 6}), s.list({1})}), 5U);
}

TEST(Exactness, PowersOfIntegersAreWhole) {
  Sketch s({batch, 1});
  s.graph.inputs[0].type = graphs::ElementType::int64;
  s("Pow", {s.list({3}), "x"});
  EXPECT_THAT(in_float(s, {-1, 0, 4, 5, 6, 7}), ElementsAre(0, 1, 81, 243, 729, 2187));
}

TEST(Exactness, TheMeanOfEqualIntegersIsThatInteger) {
  for (const std::int64_t count : {41, 47, 49}) {
    Sketch s({batch, count});
    s.graph.inputs[0].type = graphs::ElementType::int32;
    s("ReduceMean", {"x"}, {{"axes", Integers{1}}});
    std::vector<float> x;
    for (const float value : {1.0F, 5.0F, -7.0F}) x.insert(x.end(), std::size_t(count), value);
    EXPECT_THAT(in_float(s, x), ElementsAre(1, 5, -7)) << count;
  }
}

}  // namespace
}  // namespace kinglet::test
