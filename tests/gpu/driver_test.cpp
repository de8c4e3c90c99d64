#include <gmock/gmock.h>

#include <cmath>
#include <span>
#include <thread>

#include "src/runtime/gpu/cuda/api.hpp"
#include "src/runtime/gpu/metal/queue.hpp"
#include "src/runtime/gpu/shared_library.hpp"
#include "tests/gpu/small_programs.hpp"
#include "tests/gpu/standin_control.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

const char* const add_one = "data += 32 * L::warp(); L::store(data, L::load(data) + 1);";

std::vector<float> add_one_twice(Device device, const std::string& comment = {}) {
  return run_source(*open_driver(device), source_with(device, add_one) + comment,
                    std::vector<float>(256, 1), 2, 2);
}

class Driver : public testing::TestWithParam<Device> {
 protected:
  FreshStandins standins_;
  Device device_ = GetParam();
};

INSTANTIATE_TEST_SUITE_P(, Driver, testing::Values(Device::cuda, Device::metal),
                         [](const auto& test) { return test.index == 0 ? "cuda" : "metal"; });

TEST_P(Driver, CompilesASourceOnceAndLeaksNothing) {
  const std::string comment = new_comment();
  EXPECT_THAT(add_one_twice(device_, comment), Each(3));
  const std::size_t cached_objects = standins_->live_objects;
  std::thread([&] { EXPECT_THAT(add_one_twice(device_, comment), Each(3)); }).join();
  EXPECT_EQ(standins_->counters.compiles, 1U);
  EXPECT_EQ(standins_->counters.launches, 4U);
  EXPECT_EQ(standins_->counters.submissions, 2U);
  EXPECT_EQ(standins_->live_objects, cached_objects);
  EXPECT_EQ(standins_->allocated_bytes, 0U);
}

TEST_P(Driver, CopiesAtOffsetsAndWithinBounds) {
  const auto driver = open_driver(device_);
  EXPECT_THAT(driver->device_name(), HasSubstr("Emulated"));
  const auto buffer = driver->allocate(12);
  const float one[] = {1};
  driver->upload(*buffer, 4, std::as_bytes(std::span(one)));
  float two[2] = {};
  const auto bytes = std::as_writable_bytes(std::span(two));
  driver->download(*buffer, 4, bytes);
  EXPECT_EQ(two[0], 1);
  EXPECT_TRUE(std::isnan(two[1]));
  EXPECT_THAT(error_from([&] { driver->upload(*buffer, 8, bytes); }), HasSubstr("12 bytes"));
  EXPECT_THAT(error_from([&] { driver->download(*buffer, 16, bytes); }), HasSubstr("offset 16"));
}

TEST_P(Driver, BatchesLaunchesAndWaitsRarely) {
  constexpr int steps = 2000;
  const auto driver = open_driver(device_);
  const auto program = driver->compile(source_with(device_, add_one));
  std::vector<float> data(128);
  const auto bytes = std::as_writable_bytes(std::span(data));
  const auto buffer = driver->allocate(bytes.size());
  driver->upload(*buffer, 0, bytes);
  const detail::Dispatch dispatches[] = {{"run", 1}, {"run", 1}};
  detail::GpuBuffer* const arguments[] = {buffer.get()};
  const auto sequence = driver->record(*program, dispatches, arguments);

  standins_->counters = {};
  for (int step = 0; step < steps; ++step) driver->enqueue(*sequence);
  if (device_ == Device::cuda) {
    EXPECT_EQ(standins_->counters.waits, 0U);
  } else {
    using detail::metal::Queue;
    EXPECT_EQ(standins_->counters.submissions, 2 * steps / Queue::launches_per_commit);
    EXPECT_EQ(standins_->counters.most_in_flight, Queue::most_in_flight);
  }
  driver->download(*buffer, 0, bytes);
  EXPECT_THAT(data, Each(2 * steps));
  driver->enqueue(*sequence);  // destroying everything with work pending is allowed
}

TEST_P(Driver, CompileFailureCarriesTheLog) {
  EXPECT_THAT(
      error_from([&] { open_driver(device_)->compile(source_with(device_, "nonesuch();")); }),
      HasSubstr("undeclared identifier 'nonesuch'"));
}

TEST_P(Driver, NamesAMissingEntry) {
  const auto driver = open_driver(device_);
  const auto program = driver->compile(source_with(device_, add_one));
  const detail::Dispatch dispatches[] = {{"nonesuch", 1}};
  EXPECT_THAT(error_from([&] { driver->record(*program, dispatches, {}); }), HasSubstr("nonesuch"));
}

TEST_P(Driver, RunsOutOfMemoryAndRecovers) {
  standins_->settings.memory_bytes = 1000;
  const auto driver = open_driver(device_);
  auto first = driver->allocate(600);
  EXPECT_THAT(driver->available_bytes(), AllOf(testing::Ge(300U), testing::Le(400U)));
  for (const std::size_t bytes : {std::size_t{500}, std::size_t{5000}}) {
    EXPECT_THAT(error_from([&] { driver->allocate(bytes); }),
                AllOf(HasSubstr("out of memory"), HasSubstr(std::to_string(bytes) + " bytes")));
  }
  first.reset();
  EXPECT_NE(driver->allocate(driver->available_bytes()), nullptr);
}

TEST_P(Driver, ReportsAFailedLaunchAtTheNextCopy) {
  standins_->fail("launch", 1);
  EXPECT_THAT(error_from([&] { add_one_twice(device_); }), HasSubstr("run: the stand-in was told"));
  EXPECT_THAT(add_one_twice(device_), Each(3));
}

TEST(CudaDriver, NamesEachCallThatFails) {
  const FreshStandins standins;
  const std::string never_compiled = new_comment();
#define KINGLET_SYMBOL(name, symbol, ...) #symbol,
  for (const std::string call :
       {KINGLET_CUDA_FUNCTIONS(KINGLET_SYMBOL) KINGLET_NVRTC_FUNCTIONS(KINGLET_SYMBOL)}) {
    const auto has = [&](const char* part) { return call.find(part) != std::string::npos; };
    // These run only while reporting an error or cleaning up, or would leave the context current.
    if (has("Error") || has("Destroy") || has("Release") || has("Free") || has("Unload") ||
        has("Pop")) {
      continue;
    }
    const std::size_t objects = standins->live_objects;
    standins->fail(call);
    const std::string message = error_from([&] {
      static_cast<void>(open_driver(Device::cuda)->available_bytes());
      add_one_twice(Device::cuda, has("nvrtc") ? never_compiled : "");
    });
    EXPECT_THAT(message, HasSubstr(has("Push") ? "CUDA_ERROR_UNKNOWN" : call)) << call;
    EXPECT_EQ(standins->live_objects, objects) << call;
  }
}

TEST(CudaDriver, LeavesNoContextCurrent) {
  const FreshStandins standins;
  const auto driver = open_driver(Device::cuda);
  const auto buffer = driver->allocate(4);
  int unset = 0;
  void* current = &unset;
  const detail::SharedLibrary library("no stand-in", {"libcuda.so.1"});
  ASSERT_EQ(library.function<int(void**)>("cuCtxGetCurrent")(&current), 0);
  EXPECT_EQ(current, nullptr);
}

TEST(CudaDriver, GivesANewerGpuPtxAndRefusesAnOlderOne) {
  const FreshStandins standins;
  standins->settings.cuda_architecture = 150;
  EXPECT_THAT(add_one_twice(Device::cuda), Each(3));
  standins->settings.cuda_architecture = 61;
  EXPECT_THAT(error_from(detail::open_cuda), HasSubstr("(sm_61) is too old for NVRTC 13.0"));
}

TEST(MetalDriver, NamesEachCallThatFails) {
  const FreshStandins standins;
  // A source that has been through to its pipeline needs few calls, so those come last.
  const std::string comment = new_comment();
  for (const std::string call :
       {"MTLCopyAllDevices", "newCommandQueue", "initWithUTF8String:", "init",
        "newLibraryWithSource:options:error:", "newBufferWithLength:options:",
        "newFunctionWithName:", "newComputePipelineStateWithFunction:error:", "commandBuffer",
        "computeCommandEncoder", "commit"}) {
    standins->fail(call);
    EXPECT_THAT(error_from([&] { add_one_twice(Device::metal, comment); }),
                HasSubstr(call.substr(0, call.find(':'))));
    EXPECT_EQ(standins->allocated_bytes, 0U) << call;
  }
}

TEST(MetalDriver, CutsCommandBuffersByWorkEvenWithinASequence) {
  const FreshStandins standins;
  const auto driver = open_driver(Device::metal);
  const auto program = driver->compile(source_with(Device::metal, add_one));
  std::vector<float> data(128);
  const auto bytes = std::as_writable_bytes(std::span(data));
  const auto buffer = driver->allocate(bytes.size());
  driver->upload(*buffer, 0, bytes);
  const std::vector<detail::Dispatch> dispatches(5, {"run", 1, 2e9});
  detail::GpuBuffer* const arguments[] = {buffer.get()};
  const auto sequence = driver->record(*program, dispatches, arguments);
  for (int step = 0; step < 4; ++step) driver->enqueue(*sequence);
  driver->download(*buffer, 0, bytes);
  EXPECT_THAT(data, Each(20));
  EXPECT_EQ(standins->counters.submissions, 10U);
  EXPECT_EQ(standins->counters.most_in_flight, detail::metal::Queue::most_in_flight);
}

TEST(MetalDriver, IsNotListedWhereItWouldRefuseTheKernels) {
  const FreshStandins standins;
  const std::vector others{Device::cpu, Device::cuda};
  EXPECT_EQ(available_devices().back(), Device::metal);
  standins->settings.metal_simd_width = 64;
  EXPECT_EQ(available_devices(), others);
  standins->settings = {};
  standins->settings.metal_name = "Intel(R) UHD Graphics 630";
  EXPECT_EQ(available_devices(), others);
}

TEST(MetalDriver, CopesWithoutADefaultDeviceOrTheNewMathOptions) {
  const FreshStandins standins;
  standins->fail("MTLCreateSystemDefaultDevice");
  standins->settings.macos_version = 14;
  EXPECT_THAT(add_one_twice(Device::metal, new_comment()), Each(3));
  EXPECT_EQ(standins->counters.calls["MTLCopyAllDevices"], 1);
  EXPECT_EQ(standins->counters.calls["setFastMathEnabled:"], 1);
}

TEST(MetalDriver, RefusesWhatCannotRunTheKernels) {
  const FreshStandins standins;
  const std::string comment = new_comment();
  const auto message = [&] { return error_from([&] { add_one_twice(Device::metal, comment); }); };
  standins->settings.metal_group_limit = 64;
  EXPECT_THAT(message(), HasSubstr("at most 64 threads"));
  standins->settings.metal_simd_width = 64;
  EXPECT_THAT(message(), HasSubstr("SIMD groups of 64"));
  standins->settings.macos_version = 13;
  EXPECT_THAT(message(), HasSubstr("macOS 14"));
}

TEST(SharedLibrary, SaysWhatIsMissing) {
  EXPECT_THAT(
      error_from([] { detail::SharedLibrary("No driver", {"libnone.so.2", "libnone.so.1"}); }),
      AllOf(HasSubstr("No driver"), HasSubstr("libnone.so.2"), HasSubstr("libnone.so.1")));
  const detail::SharedLibrary library("no stand-in", {"libcuda.so.1"});
  EXPECT_THAT(error_from([&] { static_cast<void>(library.function<void()>("cuNonesuch")); }),
              HasSubstr("libcuda.so.1 has no function cuNonesuch"));

  const NvrtcChoice choice("/nonesuch/libnvrtc.so");
  EXPECT_THAT(error_from(detail::open_cuda),
              AllOf(HasSubstr("KINGLET_NVRTC"), HasSubstr("/nonesuch/libnvrtc.so")));
}

}  // namespace
}  // namespace kinglet::test
