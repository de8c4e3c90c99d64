// Class names and the units of targets, from a table to an AnyPredictor.

#include <algorithm>
#include <array>
#include <string_view>

#include "src/formats/safetensors/stored_model.hpp"
#include "tests/files/common.hpp"

namespace kinglet::test {
namespace {

using Labels = InFolder;
using Names = std::vector<std::string>;
using Classifier = Chain<Input<1>, Normalize, Dense<8, Tanh>, Dense<3>>;

TEST_F(Labels, AreOneForEachOutputAndAreCopied) {
  Model<Classifier> model;
  EXPECT_TRUE(model.classes().empty());
  model.set_classes(std::array<std::string_view, 3>{"a", "b", "c"});
  EXPECT_THAT(error_from([&] { model.set_classes({"a", "b"}); }),
              HasSubstr("2 names, but the network has 3 outputs"));
  EXPECT_THAT(error_from([&] { model.set_classes({"a", "b", "caf\xe9"}); }),
              HasSubstr("not UTF-8"));
  EXPECT_EQ(Model(model).classes(), (Names{"a", "b", "c"}));
  model.set_classes({});
  EXPECT_TRUE(model.classes().empty());
}

TEST_F(Labels, OutlastModelsAndCheckpoints) {
  const Names names{"a \"cat\"", "\u00e9\n\\", std::string("\0", 1)};
  Model<Classifier> model;
  model.set_classes(names);
  for (const std::string& bytes : {saved(model), saved(Updater(model))}) {
    Model<Classifier> other;
    load(other, std::span(bytes));
    EXPECT_EQ(other.classes(), names);
    EXPECT_EQ(detail::read_model_bytes(bytes.data(), bytes.size(), "it").classes, names);
  }
  save(Trainer(model, CrossEntropy{}), path_);
  Model<Classifier> other;
  Trainer trainer(other, CrossEntropy{});
  load(trainer, path_);
  EXPECT_EQ(other.classes(), names);

  save(Model<Classifier>(), path_);
  load(other, path_);
  EXPECT_TRUE(other.classes().empty());
}

TEST_F(Labels, StayWhenPyTorchsWeightsAreLoaded) {
  Model<Chain<Input<4>, Normalize, Dense<4, Tanh>, Dense<4, Relu>, Normalize, Dense<2>>> model;
  model.set_classes({"no", "yes"});
  load(model, fixture("torch_f32"));
  EXPECT_EQ(model.classes(), (Names{"no", "yes"}));
}

TEST_F(Labels, ATableThatIsFittedAndSavedPredictsClassNames) {
  const char* const sizes[] = {"small", "medium", "large"};
  std::ostringstream text;
  text << "grams,size\n";
  for (int i = 0; i < 300; ++i) text << 1000 + 10 * i << ',' << sizes[i / 100] << '\n';
  const std::string bytes = text.str();
  const auto table = read_table<float>(std::span(bytes), {.target = "size"});

  Model<Classifier> model;
  set_normalization(model, table.x);
  model.set_classes(table.class_names);
  Trainer(model, CrossEntropy{}, Adam{.learning_rate = 0.02})
      .fit(table.x, table.labels, {.epochs = 20});
  save(model, path_);

  AnyPredictor predict(path_);
  std::array<float, 3> scores{};
  for (float grams = 1500; const char* size : sizes) {
    predict({grams}, scores);
    EXPECT_EQ(predict.classes()[std::size_t(std::ranges::max_element(scores) - scores.begin())],
              size);
    grams += 1000;
  }
}

// Prices of about 250,000 +- 80,000, and rates of about 3e-6 +- 5e-7.
double price(double area, double age) {
  return 250'000 + 2000 * (area - 100) - 60 * (age * age - 830);
}
double rate(double area, double age) { return 3e-6 + 3e-8 * (age - 25) - 5e-9 * (area - 100); }

Table<float> houses(const detail::Columns& targets) {
  std::ostringstream text;
  text << "area,age,price,rate\n";
  for (int i = 0; i < 400; ++i) {
    const double area = 100 + 42 * std::sin(i);
    const double age = i % 50;
    text << area << ',' << age << ',' << price(area, age) << ',' << rate(area, age) << '\n';
  }
  const std::string bytes = text.str();
  return read_table<float>(std::span(bytes), {.target = targets, .features = {"area", "age"}});
}

// In both, Adam has its defaults, and the bound is a tenth of the targets' deviation.
TEST_F(Labels, ATableThatIsFittedAndSavedPredictsInItsTargetsUnits) {
  const auto table = houses("price");
  Model<Chain<Input<2>, Normalize, Dense<32, Relu>, Dense<1>, Normalize>> model;
  set_normalization(model, table.x, table.y);
  Trainer trainer(model, MeanSquaredError{});
  trainer.fit(table.x, table.y, {.epochs = 60});
  EXPECT_LT(std::sqrt(trainer.evaluate(table.x, table.y).loss), 8000);
  save(model, path_);
  std::array<float, 1> y{};
  AnyPredictor{path_}({120, 10}, y);
  EXPECT_NEAR(y[0], price(120, 10), 8000);
}

TEST_F(Labels, TargetsOfVeryUnequalSizeAreLearntAlike) {
  const auto table = houses({"price", "rate"});
  Model<Chain<Input<2>, Normalize, Dense<32, Relu>, Dense<2>, Normalize>> model;
  Trainer trainer(model, set_normalization(model, table.x, table.y));

  // Where the layers give 0, the model predicts the means, and so is one deviation off.
  std::ranges::fill(model.parameters(), 0);
  EXPECT_NEAR(trainer.evaluate(table.x, table.y).loss, 1, 1e-5);

  model.reset(Seed{1});
  EXPECT_LT(trainer.fit(table.x, table.y, {.epochs = 60}).epochs.back().loss, 0.1 * 0.1);
  save(model, path_);
  std::array<float, 2> y{};
  AnyPredictor{path_}({120, 10}, y);
  EXPECT_NEAR(y[0], price(120, 10), 8000);
  EXPECT_NEAR(y[1], rate(120, 10), 5e-8);
}

}  // namespace
}  // namespace kinglet::test
