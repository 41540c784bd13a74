// Allocations, copies and memsets.
#include "test/cuda/driver/tests/StandInTest.h"

#include <bit>

namespace ingot::driver {
namespace {

using MemoryTest = StandInTest;

TEST_F(MemoryTest, CopiesAndSets) {
  CUdeviceptr first = upload({1, 2, 3}), second = allocate(3);
  ASSERT_OK(cuMemsetD32(first, 7, 1));
  ASSERT_OK(cuMemsetD8(first + 4, 1, 2));
  ASSERT_OK(cuMemcpyDtoD(second, first, 12));
  Words words(3);
  ASSERT_OK(cuMemcpyDtoH(words.data(), second, 12));
  EXPECT_EQ(words, (Words{7, 0x101, 3}));
}

TEST_F(MemoryTest, RefusesBadRanges) {
  CUdeviceptr data = upload({1, 2, 3});
  Words words(4);
  EXPECT_EQ(cuMemcpyHtoD(data, words.data(), 16), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyDtoH(allocatePinned(2), data, 12), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyHtoD(allocate(1), std::bit_cast<void *>(data), 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyDtoD(data + 4, data, 8), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD32(data + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemFree(data + 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemAlloc(&data, 0), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(MemoryTest, RunsOut) {
  start({{"MEMORY", "100"}});
  CUdeviceptr first = allocate(20), second = 0;
  size_t free = 0, total = 0;
  ASSERT_OK(cuMemGetInfo(&free, &total));
  EXPECT_EQ(free, 20U);
  EXPECT_EQ(cuMemAlloc(&second, 21), CUDA_ERROR_OUT_OF_MEMORY);
  ASSERT_OK(cuMemFree(first));
  EXPECT_EQ(cuMemAlloc(&second, 100), CUDA_SUCCESS);
}

TEST_F(MemoryTest, FailsOneAllocation) {
  start({{"FAIL_ALLOCATION", "2"}});
  void *pointer = nullptr;
  allocate(1);
  EXPECT_EQ(cuMemAllocHost(&pointer, 4), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cuMemAllocHost(&pointer, 4), CUDA_SUCCESS);
}

TEST_F(MemoryTest, FreedMemoryIsGone) {
  CUdeviceptr freed = upload({1}), result = allocate(1);
  ASSERT_OK(increment(result, freed, 1, stream));
  ASSERT_OK(cuMemFree(freed));
  EXPECT_EQ(download(result, 1), Words{2});
  EXPECT_EQ(cuMemFree(freed), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyDtoD(result, freed, 4), CUDA_ERROR_INVALID_VALUE);
  ASSERT_OK(increment(result, freed, 1, stream));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(MemoryTest, HostCannotReadDeviceMemory) {
  auto *pointer = std::bit_cast<volatile uint32_t *>(upload({0}));
  EXPECT_EXIT(std::_Exit(*pointer), testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(MemoryTest, UninitializedBytesCannotReachHost) {
  CUdeviceptr data = allocate(2);
  ASSERT_OK(cuMemsetD8(data, 0, 5));
  Words words(2);
  EXPECT_EQ(cuMemcpyDtoH(words.data(), data, 8), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_TRUE(logHas("byte 5 is uninitialized"));
}

TEST_F(MemoryTest, KernelsReachPinnedMemory) {
  uint32_t *pinned = allocatePinned(1);
  CUdeviceptr mapped = 0;
  ASSERT_OK(cuMemHostGetDevicePointer(&mapped, pinned, 0));
  ASSERT_OK(increment(mapped, upload({4}), 1, stream));
  ASSERT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(*pinned, 5U);
}

TEST_F(MemoryTest, TellsKindsOfPointerApart) {
  unsigned type = 0;
  auto ask = [&](auto pointer) {
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 std::bit_cast<CUdeviceptr>(pointer));
  };
  ASSERT_OK(ask(allocate(2) + 4));
  EXPECT_EQ(type, CU_MEMORYTYPE_DEVICE);
  ASSERT_OK(ask(allocatePinned(1)));
  EXPECT_EQ(type, CU_MEMORYTYPE_HOST);
  EXPECT_EQ(ask(&type), CUDA_ERROR_INVALID_VALUE);
}

class TwoGpuTest : public StandInTest {
protected:
  void SetUp() override {
    start({{"DEVICES", "2"}});
    ASSERT_OK(cuDevicePrimaryCtxRetain(&peer, 1));
    ASSERT_OK(cuCtxPushCurrent(peer));
    foreign = allocate(1);
    ASSERT_OK(cuMemsetD32(foreign, 8, 1));
    ASSERT_OK(cuCtxSynchronize());
    ASSERT_OK(cuCtxPopCurrent(nullptr));
  }

  CUcontext peer = nullptr;
  CUdeviceptr foreign = 0;
};

TEST_F(TwoGpuTest, CopyNeedsNoPeerAccess) {
  CUdeviceptr local = allocate(1);
  ASSERT_OK(cuMemcpyPeerAsync(local, context, foreign, peer, 4, stream));
  EXPECT_EQ(download(local, 1), Words{8});
  EXPECT_EQ(cuMemcpyPeerAsync(local, peer, foreign, context, 4, stream), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(TwoGpuTest, KernelFaultsWithoutPeerAccess) {
  ASSERT_OK(increment(allocate(1), foreign, 1, stream));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_TRUE(logHas("is on another GPU"));
}

TEST_F(TwoGpuTest, KernelRunsWithPeerAccess) {
  ASSERT_OK(cuCtxEnablePeerAccess(peer, 0));
  CUdeviceptr local = allocate(1);
  ASSERT_OK(increment(local, foreign, 1, stream));
  EXPECT_EQ(download(local, 1), Words{9});
}

TEST_F(TwoGpuTest, FunctionBelongsToItsContext) {
  ASSERT_OK(cuCtxSetCurrent(peer));
  EXPECT_EQ(increment(foreign, foreign, 1, nullptr), CUDA_ERROR_INVALID_HANDLE);
}

} // namespace
} // namespace ingot::driver
