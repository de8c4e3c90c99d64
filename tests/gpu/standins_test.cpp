// The stand-ins are only worth something if they refuse what the real libraries would.

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "src/runtime/gpu/cuda/context.hpp"
#include "src/runtime/gpu/metal/objc.hpp"
#include "tests/gpu/small_programs.hpp"
#include "tests/gpu/standin_control.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using testing::HasSubstr;

class Emulation : public testing::TestWithParam<Device> {
 protected:
  std::vector<float> run(const std::string& body, std::vector<float> data, int blocks = 1) {
    return run_source(*open_driver(GetParam()), source_with(GetParam(), body), std::move(data),
                      blocks);
  }
  std::string error_of(const std::string& body, int blocks = 1) {
    return error_from([&] { run(body, std::vector<float>(40), blocks); });
  }

  FreshStandins standins_;
};

INSTANTIATE_TEST_SUITE_P(, Emulation, testing::Values(Device::cuda, Device::metal),
                         [](const auto& test) { return test.index == 0 ? "cuda" : "metal"; });

TEST_P(Emulation, LanesSumAndVoteInEitherOrder) {
  std::vector<float> data(64);
  std::iota(data.begin(), data.end(), 0.0F);
  for (const LaneOrder order : {LaneOrder::ascending, LaneOrder::descending}) {
    standins_->settings.lane_order = order;
    const std::vector<float> result = run(R"(
        if (L::warp() != 5) return;
        const float x = L::load(data);
        const float four[4] = {x, x * x, 1, 7};
        L::store_sums(data + 32, four, 3, true);
        L::store_mask(reinterpret_cast<KINGLET_DEVICE unsigned char*>(data + 40), 1, x == 30);)",
                                          data, 2);
    std::vector<float> expected = data;
    expected[32] += 496;
    expected[33] += 10416;
    expected[34] += 32;
    expected[41] = 2;  // bit 30 alone
    EXPECT_EQ(result, expected);
  }
}

TEST_P(Emulation, ARaceBetweenLanesShows) {
  const std::string race = "data[0] = static_cast<float>(32 * L::warp() + L::lane(0));";
  standins_->settings.lane_order = LaneOrder::ascending;
  EXPECT_EQ(run(race, {-1})[0], 127);
  standins_->settings.lane_order = LaneOrder::descending;
  EXPECT_EQ(run(race, {-1})[0], 0);
}

// Each warp reads what the next one wrote.
TEST_P(Emulation, ABarrierJoinsABlocksWarpsAndAMissingOneIsFound) {
  const std::string body = R"(
      if (L::lane(0) == 0) data[L::warp()] = static_cast<float>(L::warp());
      KINGLET_BARRIER();
      if (L::lane(0) == 0) data[8 + L::warp()] = data[(L::warp() + 1) % 4];)";
  standins_->settings.find_races = true;
  for (const LaneOrder order : {LaneOrder::ascending, LaneOrder::descending}) {
    standins_->settings.lane_order = order;
    standins_->settings.skipped_barrier = -1;
    EXPECT_THAT(run(body, std::vector<float>(12)),
                testing::ElementsAre(0, 1, 2, 3, 0, 0, 0, 0, 1, 2, 3, 0));
    EXPECT_THAT(error_of(body, 2), HasSubstr("no barrier between"));  // blocks share none
    standins_->settings.skipped_barrier = 0;
    EXPECT_THAT(error_of(body), HasSubstr("no barrier between"));
  }
  standins_->settings = {};
  EXPECT_THAT(error_of("if (L::warp() != 2) KINGLET_BARRIER();"),
              HasSubstr("warps of block 0 did not all reach a barrier"));
}

TEST_P(Emulation, FlushZeroesOnlySubnormals) {
  constexpr float least = std::numeric_limits<float>::min();
  const auto result =
      run("if (L::warp() == 0 && L::lane(0) < 3) L::store(data, L::flush(L::load(data)));",
          {least / 2, -least, std::nanf("")});
  EXPECT_EQ(result[0], 0);
  EXPECT_EQ(result[1], -least);
  EXPECT_TRUE(std::isnan(result[2]));
}

TEST_P(Emulation, RefusesBadLaunches) {
  EXPECT_THAT(error_of("if (L::lane(0) != 7) GpuWarp::ballot(true);"),
              HasSubstr("did not all reach"));
  EXPECT_THAT(error_of("data[40] = 0;"), HasSubstr("wrote outside a buffer of 160 bytes"));
  EXPECT_THAT(error_of("data[-1] = 0;"), HasSubstr("wrote outside"));
  EXPECT_THAT(error_of("data[-1] = 0;", 0), HasSubstr("blocks"));
}

TEST_P(Emulation, ProfileCountsRealAccesses) {
  standins_->settings.profile = true;
  run(R"(
      const float neighbour = L::load(data), shared = data[1], strided = data[2 * L::lane(0)];
      if (L::warp() < 3) L::store(data + 64 + 32 * L::warp(), L::mul_add(neighbour, shared, strided));)",
      std::vector<float>(160), 2);
  ASSERT_EQ(standins_->profile.size(), 1U);
  const LaunchProfile& launch = standins_->profile[0];
  EXPECT_EQ(launch.entry, "run");
  EXPECT_EQ(launch.warps, 8U);
  EXPECT_EQ(launch.working_warps, 3U);
  EXPECT_EQ(launch.multiply_adds, 96U);
  EXPECT_EQ(launch.accesses, 12U);  // the other warps' loads are dead code
  EXPECT_EQ(launch.scattered_accesses, 3U);
}

TEST(CudaStandin, EnforcesLimits) {
  const FreshStandins standins;
  const auto driver = open_driver(Device::cuda);
  const auto message_for = [&](const std::string& declaration) {
    return error_from(
        [&] { run_source(*driver, "extern \"C\" __global__ void " + declaration, {0}); });
  };
  EXPECT_THAT(message_for("__launch_bounds__(64) run(float*) {}"), HasSubstr("too many threads"));
  EXPECT_THAT(message_for("run(int count) {}"), HasSubstr("only pointers"));
  EXPECT_THAT(message_for("run(float*) { __ballot_sync(1, 1); }"), HasSubstr("did not all reach"));

  const detail::cuda::Context context;
  const detail::cuda::Api& api = context.api();
  detail::cuda::Address address = 0;
  EXPECT_EQ(api.allocate.call(&address, 8), 201);  // no context is current
}

TEST(CudaStandin, ChecksTheBoundsOfCopies) {
  const FreshStandins standins;
  const detail::cuda::Context context;
  const detail::cuda::Api& api = context.api();
  detail::cuda::Address address = 0;
  detail::cuda::Handle stream = nullptr;
  context.call(api.allocate, &address, 8U);
  context.call(api.create_stream, &stream, 0U);
  EXPECT_EQ(address % 256, 0U);
  char bytes[8] = {};
  EXPECT_THAT(error_from([&] { context.call(api.upload, address + 1, bytes, 8U, stream); }),
              HasSubstr("beyond its allocation"));
  context.call(api.free, address);
  EXPECT_THAT(error_from([&] { context.call(api.download, bytes, address, 8U, stream); }),
              HasSubstr("not a device address"));
  context.call(api.destroy_stream, stream);
}

TEST(MetalStandin, StopsOnMisuse) {
  using detail::metal::Id;
  using detail::metal::send;
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const FreshStandins standins;
  const detail::metal::Object device(detail::metal::runtime().default_device());
  EXPECT_DEATH(send(device.get(), "nonesuch"), "unrecognized selector nonesuch");
  EXPECT_DEATH(send<Id>(device.get(), "name"), "no pool");
  EXPECT_DEATH(
      run_source(*open_driver(Device::metal),
                 "#include <metal_stdlib>\nkernel void run(device float* a [[buffer(1)]]) {}", {0}),
      "run has no buffer 1");
  EXPECT_THAT(
      error_from([] {
        open_driver(Device::metal)->compile("kernel void run(device float* a [[buffer(31)]]) {}");
      }),
      HasSubstr("above 30"));
}

}  // namespace
}  // namespace kinglet::test
