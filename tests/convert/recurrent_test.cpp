// ONNX's LSTM and GRU.

#include <gmock/gmock.h>

#include <kinglet/summary.hpp>

#include "tests/convert/sketch.hpp"

namespace kinglet::test {
namespace {

using testing::HasSubstr;
using Text = const std::string&;

TEST(RecurrentOnnx, EachSetOfOptionsComesBackAsItWas) {
  for (unsigned options = 0; options < 8; ++options) {
    const detail::RecurrentSpec first{3, (options & 1U) != 0, false, (options & 4U) != 0};
    detail::RecurrentSpec last = first;
    last.gives_last_step = (options & 2U) != 0;
    for (const detail::NetworkDescription& network :
         {detail::NetworkDescription{{1, 4}, {{detail::LstmSpec{first}}, {detail::GruSpec{last}}}},
          {{2, 5}, {{detail::GruSpec{first}}, {detail::LstmSpec{last}}}}}) {
      const detail::StoredModel model = with_weights(network);
      const detail::StoredModel back = graphs::import_graph(graphs::export_graph(model));
      EXPECT_EQ(detail::summary_of(back.network), detail::summary_of(network));
      EXPECT_EQ(back.values, model.values);
    }
  }
}

// A GRU of three units, on five steps of two channels.
struct GruSketch : Sketch {
  explicit GruSketch(std::int64_t samples = batch) : Sketch({samples, 5, 2}) {}

  std::string gru(std::vector<std::string> rest = {}, graphs::Attributes attributes = {}) {
    rest.insert(rest.begin(), {transpose("x", {1, 0, 2}), weights({1, 9, 2}), weights({1, 9, 3})});
    attributes.try_emplace("linear_before_reset", 1);
    return (*this)("GRU", rest, attributes);
  }
  std::string transpose(Text x, const Integers& order) {
    return (*this)("Transpose", {x}, {{"perm", order}});
  }
  std::string pick(Text x, int axis, double index) {
    return (*this)("Gather", {x, tensor({graphs::ElementType::int64, {}, {index}})},
                   {{"axis", axis}});
  }
};

TEST(RecurrentOnnx, AnyStepOrChannelCanBePicked) {
  GruSketch s;
  Text steps = s("Squeeze", {s.gru(), s.list({1})});
  Text all = s.transpose(steps, {1, 0, 2});
  const Values x = scattered(10);
  const Values y = s.run(x);
  s.pick(steps, 0, -1);
  EXPECT_EQ(s.layers(), "Permute<1, 0> Gru<3>");
  expect_close(s.run(x), row_of(y, 4, 3));
  s.pick(all, 1, 2);
  expect_close(s.run(x), row_of(y, 2, 3));
  s.pick(all, 2, -2);
  expect_close(s.run(x), {y[1], y[4], y[7], y[10], y[13]});
  s.pick(all, 1, 5);
  EXPECT_THAT(s.refusal(), HasSubstr("index 5 is outside an axis of 5"));
}

TEST(RecurrentOnnx, SamplesAreNeverMixed) {
  GruSketch s(5);
  Text y = s.gru();
  EXPECT_THAT(s.refusal(), HasSubstr("the batch must be the first axis of \"n2\""));
  s("Softmax", {y}, {{"axis", 2}});
  EXPECT_THAT(s.refusal(), HasSubstr("(Softmax): the batch must be the first axis"));
  s("Reshape", {y, s.list({1, 1, 5, 15})});
  EXPECT_THAT(s.refusal(), HasSubstr("the batch must keep its axis"));
  s("Squeeze", {y, s.list({2})});
  EXPECT_THAT(s.refusal(), HasSubstr("samples cannot be mixed"));
  s.pick(y, 2, 0);
  EXPECT_THAT(s.refusal(), HasSubstr("samples cannot be mixed"));
  s.gru({"", "", s.weights({1, 5, 3})});
  EXPECT_THAT(s.refusal(), HasSubstr("differs between samples"));
  Sketch time_first({5, 1, 2});
  time_first("LSTM", {"x", time_first.weights({1, 12, 2}), time_first.weights({1, 12, 3})});
  EXPECT_THAT(time_first.refusal(), HasSubstr("has the batch first"));
}

TEST(RecurrentOnnx, OtherCellsAreRefusedByName) {
  for (const graphs::Attributes& attributes :
       {graphs::Attributes{{"linear_before_reset", 0}},
        {{"direction", "reverse"}},
        {{"clip", 1.0}},
        {{"layout", 1}},
        {{"hidden_size", 0}},
        {{"activations", std::vector<std::string>{"Sigmoid", "Relu"}}}}) {
    GruSketch s;
    s.gru({}, attributes);
    EXPECT_THAT(s.refusal(), HasSubstr(attributes.begin()->first));
  }
  GruSketch s;
  s.gru({"", s.list({5})});
  EXPECT_THAT(s.refusal(), HasSubstr("sequence_lens"));
  s.gru({s.weights({1, 9})});
  EXPECT_THAT(s.refusal(), HasSubstr("input 4 has the shape [1, 9], and must have [1, 18]"));
}

}  // namespace
}  // namespace kinglet::test
