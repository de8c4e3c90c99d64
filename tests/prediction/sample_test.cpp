// The single-sample kernels against the reference, on every instruction set.

#include <fmt/format.h>

#include <kinglet/kinglet.hpp>
#include <set>

#include "src/graph/make_plan.hpp"
#include "src/prediction/inference.hpp"
#include "tests/prediction/expected.hpp"
#include "tests/support/custom_layers.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::NetworkDescription;
using detail::PerAxis;
using detail::Sliding;

template <class T>
void check_in(const Expected& expected, detail::InstructionSet set, std::size_t samples) {
  detail::Inference<T> inference(expected.plan, converted<T>(expected.stored).data(), set);
  const auto inputs = static_cast<std::size_t>(expected.plan.input_size);
  const T not_a_number = std::numeric_limits<T>::quiet_NaN();
  std::vector<T> y(samples * static_cast<std::size_t>(expected.plan.output_size), not_a_number);
  // This leaves NaN in the buffers' spare lanes, where it must do no harm.
  inference.run_one(std::vector<T>(inputs, not_a_number).data(), y.data());
  inference.run(converted<T>(expected.inputs, samples * inputs).data(), y.data(), samples);
  EXPECT_TRUE(expected.matches(y)) << name_of(set) << ", " << sizeof(T) << " bytes";
}

void check(const NetworkDescription& network, std::size_t samples = 1) {
  const Expected expected(network, samples);
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    check_in<float>(expected, set, samples);
    check_in<double>(expected, set, samples);
  }
}

// A fixed, irregular walk through the combinations of many settings.
class Picker {
 public:
  int from(int low, int high) {
    state_ = state_ * 1664525U + 1013904223U;
    return low + static_cast<int>(state_ >> 16) % (high - low + 1);
  }
  PerAxis sizes(int rank, int low, int high) {
    return rank == 2 ? PerAxis(from(low, high)) : PerAxis{from(low, high), from(low, high)};
  }
  Shape image(int channels) {
    const int width = from(0, 2) == 0 ? from(1, 70) : from(1, 12);
    return from(0, 2) == 0 ? Shape{channels, 2 * width} : Shape{channels, from(1, 8), width};
  }

 private:
  unsigned state_ = 1;
};

int sweep_length() { return sweeps_are_sampled() ? 60 : 600; }

TEST(OneSample, DenseOfEverySize) {
  const std::vector activations = every_activation_path();
  std::size_t turn = 0;
  for (const int inputs : {1, 2, 3, 7, 8, 9, 16, 17, 37, 64, 131}) {
    for (const int outputs : {1, 2, 3, 4, 5, 8, 9, 16, 17, 24, 33, 48, 55, 64, 65, 100, 129, 250}) {
      if (++turn % 5 != 0 && sweeps_are_sampled()) continue;
      SCOPED_TRACE(fmt::format("{} to {}", inputs, outputs));
      check(
          {{inputs},
           {{detail::DenseSpec{outputs, turn % 4 != 0}, activations[turn % activations.size()]}}});
    }
  }
}

TEST(OneSample, ConvInEveryLayout) {
  Picker pick;
  std::set<std::pair<int, bool>> layouts;
  for (int turn = 0; turn < sweep_length();) {
    const int groups = pick.from(0, 1) == 0 ? 1 : pick.from(2, 3);
    const Shape input = pick.image(groups * pick.from(1, 3));
    const int rank = input.rank;
    const detail::ConvSpec spec{
        groups * (pick.from(0, 3) == 0 ? pick.from(9, 70) : pick.from(1, 8)),
        {pick.sizes(rank, 1, 4), pick.sizes(rank, 1, pick.from(1, 3)),
         pick.sizes(rank, 1, pick.from(1, 2)), pick.sizes(rank, 0, pick.from(0, 2)),
         pick.sizes(rank, 0, pick.from(0, 2))},
        groups,
        pick.from(0, 3) != 0};
    const detail::Inferred result = spec.infer(input);
    if (result.refused || result.output.size() > 3000) continue;
    SCOPED_TRACE(++turn);
    const NetworkDescription network{input, {{spec, turn % 2 == 0 ? relu() : std::nullopt}}};
    check(network);
    const detail::Plan plan = detail::make_plan(network);
    for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
      for (const auto& step : detail::make_sample_program<float>(plan, set).steps) {
        if (const auto* call = std::get_if<detail::ConvCall>(&step.arguments)) {
          layouts.emplace(call->step.block, call->step.compacts);
        }
      }
    }
  }
  // Six blocks of positions, compacted or not, and four of channels.
  if (!sweeps_are_sampled()) {
    EXPECT_EQ(layouts.size(), 16U);
  }
}

TEST(OneSample, PoolsOfEveryShape) {
  Picker pick;
  for (int turn = 0; turn < sweep_length();) {
    const Shape input = pick.image(pick.from(1, 3));
    const int rank = input.rank;
    Sliding sliding{pick.sizes(rank, 1, 5), pick.sizes(rank, 1, 4), 1,
                    pick.sizes(rank, 0, pick.from(0, 2)), pick.sizes(rank, 0, pick.from(0, 2))};
    if (pick.from(0, 9) == 0) sliding = {.kernel = 2, .stride = 2};
    const bool ceil_mode = pick.from(0, 1) == 0;
    const bool averages = turn % 2 == 0;
    if (!averages) sliding.dilation = pick.sizes(rank, 1, pick.from(1, 3));
    if (detail::MaxPoolSpec{sliding, ceil_mode}.infer(input).refused) continue;
    SCOPED_TRACE(++turn);
    check({input,
           {averages ? avg_pool(sliding, ceil_mode, pick.from(0, 1) == 0)
                     : max_pool(sliding, ceil_mode)}});
  }
}

TEST(OneSample, AStrideFarBeyondTheInput) {
  const Sliding once{.kernel = 2, .stride = 1 << 30};
  check({{2, 3, 5}, {conv(3, once)}});
  check({{2, 3, 5}, {max_pool(once)}});
}

TEST(OneSample, LayersOverAWholeSample) {
  for (const int size : {1, 2, 3, 7, 8, 9, 17, 33, 1100}) {
    for (const Shape input : {Shape{size}, Shape{3, size}, Shape{size, 2}, Shape{2, 3, size}}) {
      SCOPED_TRACE(fmt::format("{} values of rank {}", input.size(), input.rank));
      check({input, {{Softmax::spec}}});
      check({input, {{LogSoftmax::spec}}});
      check({input, {{LayerNorm::spec}}});
      check({input, {{Normalize::spec}}});
      if (input.rank > 1) check({input, {{GlobalAvgPool::spec}}});
    }
  }
  check({{5}, {{Permute<0>::spec}}});
  check({{2, 3, 4, 5}, {{Permute<2, 0, 3, 1>::spec}}});
}

TEST(OneSample, EachKindOfLayerFirstAndAfterAnother) {
  for (const detail::LayerDescription& layer : every_kind_of_layer()) {
    SCOPED_TRACE(layer.spec.index());
    check({{4, 9}, {layer}});
    check({{2, 11}, {conv(4, {.kernel = 3}), layer, flatten(), dense(3)}});
  }
  check({{5}, {residual({residual({dense(5, relu())}), dense(9), dense(5)}), residual({})}});
}

TEST(OneSample, TheWorkloads) {
  for (const char* name : {"lenet", "opnorm", "matexp"}) check(detail::workload(name).network);
}

TEST(ManySamples, AroundTheWidthOfAPanel) {
  for (const std::size_t samples : {2U, 7U, 13U, 16U, 17U, 31U, 33U, 300U}) {
    SCOPED_TRACE(samples);
    for (const detail::Workload& sampler : detail::layer_samplers())
      check(sampler.network, samples);
  }
  check({{4, 9}, {{Custom<NeighbourProducts>::spec}, dropout(0.5)}}, 37);
  check({{20000}, {dense(1)}}, 17);  // too large for tiles
}

}  // namespace
}  // namespace kinglet::test
