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
  GruSketch() : Sketch({batch, 5, 2}) {}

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

TEST(RecurrentOnnx, AStateThatIsAnInputGivesWhatALayerDoes) {
  for (const auto& [type, gates] : {std::pair{"GRU", 3}, {"LSTM", 4}}) {
    Sketch s({3, 1, 2});
    s.options.shapes["x"] = {3, 1, 2};
    std::vector<std::string> inputs{"x",
                                    s.weights({2, 2 * gates, 2}),
                                    s.weights({2, 2 * gates, 2}),
                                    s.weights({2, 4 * gates}),
                                    "",
                                    "h"};
    graphs::Attributes attributes{{"direction", "bidirectional"}};
    if (gates == 3) attributes["linear_before_reset"] = 1;
    if (gates == 4) inputs.emplace_back("h");
    s.graph.inputs.push_back({"h", graphs::ElementType::float32, Integers{2, 1, 2}});
    s(type, inputs, attributes);
    s.graph.nodes.back().outputs.emplace_back("last");
    s.graph.outputs.push_back({"last"});
    const Values x = scattered(10, 1);
    const Values written_out = s.run(x);
    s.options.fixed["h"] = {x.begin() + 6, x.end()};
    EXPECT_THAT(s.layers(), HasSubstr(gates == 3 ? "Gru<2>" : "Lstm<2>"));
    expect_close(written_out, s.run(row_of(x, 0, 6)));
  }
}

TEST(RecurrentOnnx, WhatItCannotBeIsRefusedByName) {
  for (const graphs::Attributes& attributes :
       {graphs::Attributes{{"direction", "sideways"}},
        {{"hidden_size", 0}},
        {{"activations", std::vector<std::string>{"Sigmoid", "Affine"}}}}) {
    GruSketch s;
    s.gru({}, attributes);
    EXPECT_THAT(s.refusal(), HasSubstr(attributes.begin()->first));
  }
  GruSketch s;
  s.gru({"", s.list({4})});
  EXPECT_THAT(s.refusal(), HasSubstr("sequence_lens"));
  s.gru({s.weights({1, 9})});
  EXPECT_THAT(s.refusal(), HasSubstr("input 4 has the shape [1, 9], and must have [1, 18]"));
  s.gru({}, {{"clip", 1.0}});
  EXPECT_THAT(error_from([&] { graphs::import_graph(s.graph, {.layers = 100}); }),
              HasSubstr("each of its 5 steps"));
  Sketch time_first({batch, 1, 2});
  time_first("LSTM", {"x", time_first.weights({1, 12, 2}), time_first.weights({1, 12, 3})});
  EXPECT_THAT(time_first.refusal(), HasSubstr("--shape"));
}

}  // namespace
}  // namespace kinglet::test
