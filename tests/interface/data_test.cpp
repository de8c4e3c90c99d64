#include <Eigen/Core>
#include <cstdint>
#include <deque>

#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Array<float> array_of(const std::vector<std::size_t>& shape) {
  std::size_t size = 1;
  for (const std::size_t dimension : shape) size *= dimension;
  return Array<float>(shape, noise(size));
}

TEST(Data, ComesInAnyContainer) {
  const Model<Small> model;
  const std::vector<float> x{1, 2, 3, 4, 5, 6, 7, 8};
  const std::vector<float> expected = model.predict(x);
  const std::vector<std::array<float, 4>> rows{{1, 2, 3, 4}, {5, 6, 7, 8}};
  const float plain[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  const std::vector<float> shifted{0, 1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_EQ(model.predict({1, 2, 3, 4, 5, 6, 7, 8}), expected);
  EXPECT_EQ(model.predict({{1, 2, 3, 4}, {5, 6, 7, 8}}), expected);
  EXPECT_EQ(model.predict(rows), expected);
  EXPECT_EQ(model.predict(std::span(rows)), expected);
  EXPECT_EQ(model.predict(std::deque(rows.begin(), rows.end())), expected);
  EXPECT_EQ(model.predict(plain), expected);
  EXPECT_EQ(model.predict(std::span(shifted).subspan(1)), expected);
  EXPECT_EQ(model.predict(Array<float>({2, 4}, x)), expected);
}

TEST(Data, OutputsGoToAnyContainer) {
  const Model<Small> model;
  const std::vector<float> x = noise(12);
  const std::vector<float> expected = model.predict(x);
  Backprop backprop(model);
  std::vector<std::array<float, 2>> rows(3);
  backprop.forward(x, rows);
  EXPECT_EQ(rows[2][1], expected[5]);
  Eigen::MatrixXf columns(2, 3);
  backprop.forward(x, columns);
  EXPECT_EQ(columns(1, 2), expected[5]);
  std::vector<float> guarded(8, 9);
  backprop.forward(x, std::span(guarded).subspan(1, 6));
  EXPECT_THAT((std::array{guarded[0], guarded[6], guarded[7]}),
              testing::ElementsAre(9, expected[5], 9));
  EXPECT_ERROR(backprop.forward(x, Eigen::MatrixXf(3, 2)), "y is a 3x2 matrix in column-major");
}

TEST(Data, AnEigenMatrixHoldsASampleInEachContiguousLine) {
  const Model<Small> model;
  const std::vector<float> x = noise(12);
  const std::vector<float> expected = model.predict(x);
  const RowMajor rows = Eigen::Map<const RowMajor>(x.data(), 3, 4);
  const Eigen::MatrixXf columns = rows.transpose();
  EXPECT_EQ(model.predict(rows), expected);
  EXPECT_EQ(model.predict(columns), expected);
  EXPECT_EQ(model.predict(columns.transpose()), expected);
  EXPECT_EQ(model.predict(Eigen::Map<const Eigen::VectorXf>(x.data(), 12)), expected);
  EXPECT_EQ(model.predict(rows.row(1)), model.predict(columns.col(1)));
  EXPECT_EQ(model.predict(rows.topRows(2)), model.predict(std::span(x).first(8)));
}

TEST(Data, AMatrixInAnotherLayoutIsAnError) {
  const Model<Small> model;
  const Eigen::MatrixXf columns = Eigen::MatrixXf::Zero(10, 4);
  const RowMajor rows = RowMajor::Zero(4, 12);
  EXPECT_ERROR(model.predict(columns), "x is a 10x4 matrix in column-major layout");
  EXPECT_ERROR(model.predict(rows), "x has the shape 4x12, but the layout must be Nx4");
  EXPECT_ERROR(model.predict(rows), "transposed");
  EXPECT_ERROR(model.predict(columns.row(0)), "a 1x4 view, is not contiguous");
  EXPECT_ERROR(model.predict(rows.leftCols(4)), "a 4x4 view, is not contiguous");
}

TEST(Data, AShapeMustHoldWholeSamplesChannelsFirst) {
  const Model<Chain<Input<3, 4, 5>, Flatten>> colour;
  for (const auto& shape : std::vector<std::vector<std::size_t>>{
           {2, 3, 4, 5}, {3, 4, 5}, {2, 60}, {2, 3, 20}, {120}, {1, 1, 1, 1, 1, 2, 1, 3, 4, 5}}) {
    EXPECT_EQ(colour.predict(array_of(shape)), noise(array_of(shape).size()));
  }
  EXPECT_ERROR(colour.predict(array_of({2, 4, 5, 3})), "channels last");
  EXPECT_ERROR(colour.predict(array_of({2, 3, 5, 4})), "the layout must be Nx3x4x5");
  EXPECT_ERROR(colour.predict(array_of({60, 2})), "transposed");

  const Model<Chain<Input<1, 4, 5>, Flatten>> grey;
  EXPECT_EQ(grey.predict(array_of({2, 4, 5})), noise(40));
  EXPECT_EQ(grey.predict(array_of({2, 4, 5, 1})), noise(40));
  EXPECT_EQ(Model<Small>().predict(array_of({3, 2, 2})).size(), 6U);
  EXPECT_ERROR(Model<Small>().predict(std::vector<std::array<float, 3>>(4)), "the shape 4x3");

  const Model<Chain<Input<1>, Flatten>> scalar;
  EXPECT_EQ(scalar.predict(array_of({5, 1})), noise(5));
  EXPECT_ERROR(scalar.predict(array_of({5, 2})), "the shape 5x2");
}

TEST(Data, LabelsComeInAnyIntegerType) {
  Model<Small> model;
  Trainer trainer(model, CrossEntropy{});
  const std::vector<float> x = noise(12);
  const double expected = trainer.evaluate(x, {1, 0, 1}).loss;
  EXPECT_NE(trainer.evaluate(x, {1, 1, 1}).loss, expected);
  EXPECT_EQ(trainer.evaluate(x, std::vector<std::uint8_t>{1, 0, 1}).loss, expected);
  EXPECT_EQ(trainer.evaluate(x, std::array<short, 3>{1, 0, 1}).loss, expected);
  EXPECT_EQ(trainer.evaluate(x, std::vector<std::size_t>{1, 0, 1}).loss, expected);
  EXPECT_EQ(trainer.evaluate(x, Eigen::Vector3i(1, 0, 1)).loss, expected);
  const Eigen::Matrix3i table = Eigen::Matrix3i::Zero();
  EXPECT_ERROR(trainer.evaluate(x, table.row(0)), "not contiguous");
}

}  // namespace
}  // namespace kinglet::test
