// NVIDIA's own compiler, which runs without a GPU.

#include "src/runtime/gpu/cuda/nvrtc.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <kinglet/error.hpp>
#include <optional>

#include "tests/gpu/small_programs.hpp"
#include "tests/gpu/vendor_tools.hpp"
#include "tests/gpu/workload_sources.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using detail::cuda::Compilation;
using testing::HasSubstr;

class RealNvrtc : public EachWorkload {
 protected:
  void SetUp() override {
    const char* chosen = std::getenv("KINGLET_REAL_NVRTC");
    const NvrtcChoice choice(chosen != nullptr ? chosen : "");
    try {
      nvrtc_.emplace();
    } catch (const Error& error) {
      KINGLET_SKIP_WITHOUT(error.what());
    }
  }

  // The log is empty unless there is a warning, a spill, or an array that is not in registers.
  [[nodiscard]] Compilation compile(const std::string& source, int architecture,
                                    std::vector<std::string> options = {}) const {
    options.emplace_back("--ptxas-options=--warn-on-spills");
    options.emplace_back("--ptxas-options=--warn-on-local-memory-usage");
    options.emplace_back("--no-cache");
    return nvrtc_->compile(source, architecture, options);
  }

  std::optional<detail::cuda::Nvrtc> nvrtc_;
};

bool uses_double(const Compilation& compiled) {
  return compiled.ptx.find(".f64") != std::string::npos;
}

INSTANTIATE_TEST_SUITE_P(, RealNvrtc, testing::ValuesIn(EachWorkload::all()),
                         EachWorkload::name_of);

TEST_P(RealNvrtc, CompilesWithNoWarningSpillOrDouble) {
  const std::string source = training_source(GetParam(), Device::cuda, sizeof(float));
  const bool is_sampler = GetParam().name.ends_with(" layers");
  const bool is_workload =
      std::ranges::count(detail::workloads(), GetParam().name, &detail::Workload::name) > 0;
  for (const int architecture : {75, 90}) {
    // Each compile takes seconds, and scripts/check-cuda has the workloads for sm_90.
    if (architecture == 75 ? is_sampler : is_workload) continue;
    const Compilation compiled = compile(source, architecture);
    EXPECT_EQ(compiled.log, "") << architecture;
    EXPECT_FALSE(uses_double(compiled)) << architecture;
    EXPECT_TRUE(compiled.cubin.starts_with("\177ELF")) << architecture;
  }
}

using RealNvrtcOnce = RealNvrtc;

TEST_F(RealNvrtcOnce, CompilesDouble) {
  const Compilation compiled =
      compile(training_source(detail::layer_samplers().front(), Device::cuda, sizeof(double)), 90);
  EXPECT_EQ(compiled.log, "");
  EXPECT_TRUE(uses_double(compiled));
}

TEST_F(RealNvrtcOnce, ItsChecksCanFail) {
  const auto with = [](const char* body) { return source_with(Device::cuda, body); };
  EXPECT_TRUE(uses_double(compile(with("data[0] = data[1] * 0.1;"), 90)));
  EXPECT_THAT(compile(with("int unused;"), 90).log, HasSubstr("never referenced"));
  const char* const crowded = R"(extern "C" __global__ void run(volatile float* data) {
    float kept[64];
    for (int i = 0; i < 64; ++i) kept[i] = data[i];
    for (int i = 0; i < 64; ++i) data[i] = kept[63 - i];
  })";
  EXPECT_THAT(compile(crowded, 90, {"--maxrregcount=24"}).log, HasSubstr("spill"));
  EXPECT_THAT(error_from([&] { static_cast<void>(compile(with("nonesuch();"), 90)); }),
              HasSubstr("\"nonesuch\" is undefined"));
}

TEST_F(RealNvrtcOnce, GivesPtxForAnUnknownGpu) {
  const Compilation compiled = compile(source_with(Device::cuda, "data[0] = 1;"), 990);
  EXPECT_EQ(compiled.cubin, "");
  EXPECT_THAT(compiled.ptx, HasSubstr(".entry run("));
}

}  // namespace
}  // namespace kinglet::test
