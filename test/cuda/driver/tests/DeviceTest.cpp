// Initialization, settings, contexts and the log.
#include "test/cuda/driver/tests/StandInTest.h"

#include <thread>

namespace ingot::driver {
namespace {

using DeviceTest = StandInTest;

TEST_F(DeviceTest, CallsNeedInitialization) {
  configure();
  int number = 0;
  EXPECT_EQ(cuDeviceGetCount(&number), CUDA_ERROR_NOT_INITIALIZED);
  EXPECT_EQ(cuDriverGetVersion(&number), CUDA_SUCCESS);
  EXPECT_EQ(number, CUDA_VERSION);
}

TEST_F(DeviceTest, CanHaveNoGpu) {
  configure({{"DEVICES", "0"}});
  EXPECT_EQ(cuInit(0), CUDA_ERROR_NO_DEVICE);
}

TEST_F(DeviceTest, RefusesMalformedSetting) {
  configure({{"MEMORY", "4G"}});
  EXPECT_EQ(cuInit(0), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(DeviceTest, ReportsItsSettings) {
  start({{"DEVICES", "2"}, {"CAPABILITY", "8.6"}, {"MEMORY", "4096"}});
  int minor = 0;
  size_t bytes = 0;
  CUdevice device = 0;
  ASSERT_OK(cuDeviceGet(&device, 1));
  ASSERT_OK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  ASSERT_OK(cuDeviceTotalMem(&bytes, device));
  EXPECT_EQ(minor, 6);
  EXPECT_EQ(bytes, 4096U);
  EXPECT_EQ(cuDeviceGet(&device, 2), CUDA_ERROR_INVALID_DEVICE);
}

TEST_F(DeviceTest, NamesResults) {
  const char *name = nullptr;
  ASSERT_OK(cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &name));
  EXPECT_STREQ(name, "CUDA_ERROR_OUT_OF_MEMORY");
  EXPECT_EQ(cuGetErrorString(static_cast<CUresult>(998), &name), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(name, nullptr);
}

TEST_F(DeviceTest, ContextIsCurrentOnOneThread) {
  std::thread([&] {
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
    ASSERT_OK(cuCtxPushCurrent(context));
    EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_SUCCESS);
    ASSERT_OK(cuCtxPopCurrent(nullptr));
    EXPECT_EQ(cuCtxPopCurrent(nullptr), CUDA_ERROR_INVALID_CONTEXT);
  }).join();
  EXPECT_TRUE(logHas("cuMemAlloc_v2: this thread has no current context"));
}

TEST_F(DeviceTest, LastReleaseReportsLeaks) {
  allocate(3);
  ASSERT_OK(cuDevicePrimaryCtxRetain(&context, 0));
  ASSERT_OK(cuDevicePrimaryCtxRelease(0));
  EXPECT_EQ(cudaStandInCounter("leak"), 0U);
  ASSERT_OK(cuDevicePrimaryCtxRelease(0));
  EXPECT_TRUE(logHas(R"({"event": "leak", "kind": "device memory", "bytes": 12})"));
  EXPECT_TRUE(logHas(R"({"event": "leak", "kind": "stream", "count": 1})"));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(DeviceTest, FaultLastsUntilRelease) {
  ASSERT_OK(increment(allocate(1), upload({1, 2}), 2, stream));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_TRUE(logHas("in the kernel increment: "));
  CUdeviceptr address = 0;
  EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
  ASSERT_OK(cuDevicePrimaryCtxRelease(0));
  ASSERT_OK(cuDevicePrimaryCtxRetain(&context, 0));
  EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_SUCCESS);
}

TEST_F(DeviceTest, LogsAndCountsWork) {
  CUdeviceptr data = upload({1, 2, 3});
  ASSERT_OK(increment(data, data, 3, stream));
  download(data, 2);
  EXPECT_TRUE(logHas(R"({"event": "launch", "kernel": "increment", "grid": [1, 1, 1], )"
                     R"("block": [3, 1, 1], "graph": false})"));
  EXPECT_TRUE(logHas(R"("direction": "to_host", "bytes": 8, "pageable": true)"));
  EXPECT_EQ(cudaStandInCounter("launch"), 1U);
  EXPECT_EQ(cudaStandInCounter("bytes_to_device"), 12U);
  EXPECT_EQ(cudaStandInCounter("synchronize"), 2U);
}

TEST_F(DeviceTest, ServesManyThreads) {
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      ASSERT_OK(cuCtxSetCurrent(context));
      CUstream own = makeStream();
      CUdeviceptr data = allocate(1);
      ASSERT_OK(cuMemsetD32Async(data, 0, 1, own));
      for (int step = 0; step < 400; ++step)
        ASSERT_OK(increment(data, data, 1, own));
      ASSERT_OK(cuStreamSynchronize(own));
      EXPECT_EQ(download(data, 1), Words{400});
    });
}

} // namespace
} // namespace ingot::driver
