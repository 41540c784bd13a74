// Feeds and fetches in the GPU's memory, and the caller's stream.
#include "runtime/gpu/Driver.h"
#include "runtime/gpu/MakeDense.h"
#include "runtime/session/Call.h"
#include "test/cuda/driver/StandIn.h"
#include "test/cuda/runtime/Script.h"

#include <numeric>
#include <thread>

extern "C" std::remove_pointer_t<decltype(IngotApi::run)> ingot_run_typed;

namespace ingot::runtime {
namespace {

/// The caller has a stream, and the words 0 to 63 on the GPU.
class GpuTensors : public GpuTest {
protected:
  void SetUp() override {
    GpuTest::SetUp();
    CUcontext context = nullptr;
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
    ASSERT_EQ(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    Words words(64);
    std::iota(words.begin(), words.end(), 0);
    ASSERT_EQ(cuMemAlloc(&address, 256), CUDA_SUCCESS);
    ASSERT_EQ(cuMemcpyHtoD(address, words.data(), 256), CUDA_SUCCESS);
    ASSERT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
  }

  void TearDown() override {
    cuMemFree(address);
    if (stream)
      cuStreamDestroy(stream);
    cuDevicePrimaryCtxRelease(0);
    GpuTest::TearDown();
  }

  /// A 2 x 3 matrix that starts at word `first`.
  DLTensor matrix(uint64_t first = 0, int64_t *strides = nullptr) {
    return {.data = reinterpret_cast<void *>(address), // NOLINT(performance-no-int-to-ptr)
            .device = {kDLCUDA, 0},
            .ndim = 2,
            .dtype = {kDLInt, 32, 1},
            .shape = shape,
            .strides = strides,
            .byte_offset = 4 * first};
  }

  static std::string optionsFor(CUstream handle) {
    return R"({"gpu_fetches": true, "gpu_stream": )" +
           std::to_string(reinterpret_cast<uintptr_t>(handle)) + "}";
  }

  static Words read(const DLTensor &view, CUstream handle) {
    EXPECT_EQ(view.device.device_type, kDLCUDA);
    Words words(view.shape[0] * view.shape[1]);
    cuMemcpyDtoHAsync(words.data(), cuda::toAddress(view.data), 4 * words.size(), handle);
    EXPECT_EQ(cuStreamSynchronize(handle), CUDA_SUCCESS);
    return words;
  }

  CUstream stream = nullptr;
  CUdeviceptr address = 0;
  int64_t shape[2] = {2, 3};
};

TEST_F(GpuTensors, AFeedIsReadInPlaceOrCopiedOnTheGpu) {
  Script script(R"({"gpu_feeds": true})");
  auto map = [&](const DLTensor &feed) {
    EXPECT_EQ(script.map(feed, 100), IngotOk) << api().last_error();
    return Array(script.view).values<int32_t>();
  };
  EXPECT_EQ(map(matrix(4)), (Words{104, 105, 106, 107, 108, 109}));
  EXPECT_EQ(cudaStandInCounter("copy_on_device"), 0u);
  EXPECT_EQ(map(matrix(1)), (Words{101, 102, 103, 104, 105, 106}));
  EXPECT_EQ(cudaStandInCounter("copy_on_device"), 1u);
  EXPECT_EQ(script.count("bytes_to_gpu"), 0);

  int64_t transposed[] = {1, 10};
  EXPECT_EQ(map(matrix(0, transposed)), (Words{100, 110, 120, 101, 111, 121}));
  int64_t repeatedBackwards[] = {0, -1};
  EXPECT_EQ(map(matrix(2, repeatedBackwards)), (Words{102, 101, 100, 102, 101, 100}));
  EXPECT_EQ(map(Array({1, 1}, Words{5}).dlpack()), Words{105});
}

TEST_F(GpuTensors, ElementsOfAnyWidthBecomeDense) {
  auto copy = [&](DLDataType type, int64_t count, int64_t stride, size_t wordCount) {
    DLTensor tensor = matrix(0, &stride);
    tensor.ndim = 1;
    tensor.shape = &count;
    tensor.dtype = type;
    Words words;
    auto body = [&](Steps &steps) {
      void *target = steps.reserve(0, 256);
      gpu::makeDense(Call::from(steps.call), Steps::site, target, tensor);
      words = steps.get(target, wordCount);
    };
    EXPECT_EQ(Script().run(body), IngotOk);
    return words;
  };
  EXPECT_EQ(copy({IngotBool, 8, 1}, 4, 4, 1), Words{0x01010100});
  EXPECT_EQ(copy({kDLUInt, 8, 1}, 4, 4, 1), Words{0x03020100});
  EXPECT_EQ(copy({kDLFloat, 16, 1}, 2, 4, 1), Words{0x00020000});
  EXPECT_EQ(copy({kDLFloat, 64, 1}, 2, 3, 4), (Words{0, 1, 6, 7}));
}

TEST_F(GpuTensors, AWrongFeedIsRefused) {
  EXPECT_TRUE(failsWith(Script().map(matrix(), 0), IngotInvalidArgument, {"in host memory"}));
  Script script(R"({"gpu_feeds": true})");
  DLTensor feed = matrix();
  feed.device.device_id = 1;
  EXPECT_TRUE(failsWith(script.map(feed, 0), IngotInvalidArgument,
                        {"feed 'x' is on GPU 1, but the session uses GPU 0"}));
  feed = matrix();
  feed.byte_offset = 2;
  EXPECT_TRUE(failsWith(script.map(feed, 0), IngotInvalidArgument, {"a multiple of 4"}));
  Words onHost(6);
  feed = matrix();
  feed.data = onHost.data();
  EXPECT_TRUE(failsWith(script.map(feed, 0), IngotInvalidArgument, {"not in the memory of GPU 0"}));
}

TEST_F(GpuTensors, TheHostCanReadAFeedAndMakeAFetch) {
  Script script(R"({"gpu_fetches": true})");
  auto reverse = [](Steps &steps) {
    IngotCall *call = steps.call;
    steps.require(ingot_gpu_receive(call, &Steps::site, 0, /*toGpu=*/0));
    steps.require(ingot_reserve(call, call->fetches, 24));
    const auto *words = static_cast<const int32_t *>(call->feeds[0].data);
    std::reverse_copy(words, words + 6, static_cast<int32_t *>(call->fetches[0].data));
    steps.require(ingot_gpu_deliver(call, &Steps::site, 0, /*fromGpu=*/0, 24));
  };
  int64_t strides[] = {10, 2};
  ASSERT_EQ(script.map(matrix(0, strides), reverse), IngotOk);
  EXPECT_EQ(read(script.view, stream), (Words{14, 12, 10, 4, 2, 0}));
}

TEST_F(GpuTensors, CallsOnTheCallersStreamDoNotWait) {
  for (CUstream handle : {stream, CUstream{}, CU_STREAM_LEGACY}) {
    Script script(optionsFor(handle));
    ASSERT_EQ(script.map(Array({1, 2}, Words{1, 2}).dlpack(), 0), IngotOk);
    uint64_t waits = cudaStandInCounter("synchronize");
    for (int call = 0; call < 10; ++call)
      ASSERT_EQ(script.map(script.view, 10), IngotOk);
    EXPECT_EQ(cudaStandInCounter("synchronize"), waits);
    EXPECT_EQ(read(script.view, handle), (Words{101, 102}));
  }
}

TEST_F(GpuTensors, StagedFeedsOutlastTheirCalls) {
  Script script(optionsFor(stream));
  auto accumulate = [](Steps &steps) {
    steps.require(ingot_gpu_receive(steps.call, &Steps::site, 0, /*toGpu=*/1));
    auto *slots = static_cast<int32_t *>(steps.reserve(0, 12));
    int32_t value = *static_cast<const int32_t *>(steps.call->feeds[0].data);
    steps.add(slots + value, steps.gpu->feeds[0], 1, 10);
  };
  for (int32_t value = 0; value < 3; ++value)
    ASSERT_EQ(script.map(Array({1, 1}, Words{value}).dlpack(), accumulate), IngotOk);
  auto check = [](Steps &steps) {
    EXPECT_EQ(steps.get(steps.gpu->temporaries[0].data, 3), (Words{10, 11, 12}));
  };
  EXPECT_EQ(script.run(check), IngotOk);
}

TEST_F(GpuTensors, SharedSessionsSeeUpdatesThatWereLeftRunning) {
  ASSERT_EQ(reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD), cuda::perThreadStream);
  for (CUstream handle : {stream, CU_STREAM_PER_THREAD}) {
    Script script(optionsFor(handle));
    Script other = script.share();
    ASSERT_EQ(script.run([](Steps &steps) { steps.update(1); }), IngotOk);
    std::thread([&] { EXPECT_EQ(other.variable("w"), Words(4, 1)); }).join();
  }
}

TEST_F(GpuTensors, ASessionMayOutliveTheStream) {
  Script script(optionsFor(stream));
  ASSERT_EQ(script.map(matrix(), 1), IngotOk);
  ASSERT_EQ(cuStreamDestroy(std::exchange(stream, nullptr)), CUDA_SUCCESS);
}

TEST_F(GpuTensors, ATypedFunctionRefusesFetchesOnTheGpu) {
  Script script(R"({"gpu_fetches": true})");
  DLTensor feed = matrix();
  EXPECT_TRUE(failsWith(ingot_run_typed(script.get(), 1, &feed, 1, &script.view, 1),
                        IngotFailedPrecondition, {"'gpu_fetches'"}));
}

} // namespace
} // namespace ingot::runtime
