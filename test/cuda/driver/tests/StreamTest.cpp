// Asynchrony: what the host may touch and when, and the order between streams.
#include "test/cuda/driver/tests/StandInTest.h"

namespace ingot::driver {
namespace {

using StreamTest = StandInTest;

TEST_F(StreamTest, ResultIsPoisonUntilSynchronized) {
  uint32_t *result = allocatePinned(1);
  *result = 5;
  ASSERT_OK(cuMemcpyDtoHAsync(result, upload({5}), 4, stream));
  ASSERT_OK(cuMemsetD8(allocate(1), 0, 4));
  ASSERT_OK(cuStreamSynchronize(nullptr));
  EXPECT_EQ(*result, 0xffffffff);
  ASSERT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(*result, 5U);
}

TEST_F(StreamTest, PageableSourceIsReadAtOnce) {
  uint32_t word = 1;
  CUdeviceptr data = allocate(1);
  ASSERT_OK(cuMemcpyHtoDAsync(data, &word, 4, stream));
  word = 2;
  EXPECT_EQ(download(data, 1), Words{1});
}

TEST_F(StreamTest, PinnedSourceMustNotChange) {
  uint32_t *staging = allocatePinned(1);
  ASSERT_OK(cuMemcpyHtoDAsync(allocate(1), staging, 4, stream));
  *staging = 2;
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_TRUE(logHas("the host wrote to its memory"));
}

TEST_F(StreamTest, DestinationMustNotChange) {
  uint32_t *result = allocatePinned(1);
  ASSERT_OK(cuMemcpyDtoHAsync(result, upload({1}), 4, stream));
  *result = 0;
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(StreamTest, StreamMayReuseStagingInItsOwnOrder) {
  uint32_t *staging = allocatePinned(1);
  CUdeviceptr data = allocate(1);
  *staging = 1;
  for (int round = 0; round < 3; ++round) {
    ASSERT_OK(cuMemcpyHtoDAsync(data, staging, 4, stream));
    ASSERT_OK(increment(data, data, 1, stream));
    ASSERT_OK(cuMemcpyDtoHAsync(staging, data, 4, stream));
  }
  ASSERT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(*staging, 4U);
}

TEST_F(StreamTest, EventCoversOnlyEarlierWork) {
  uint32_t *results = allocatePinned(2);
  CUdeviceptr data = upload({7});
  CUevent event = makeEvent();
  ASSERT_OK(cuMemcpyDtoHAsync(results, data, 4, stream));
  ASSERT_OK(cuEventRecord(event, stream));
  ASSERT_OK(cuMemcpyDtoHAsync(results + 1, data, 4, stream));
  ASSERT_OK(cuEventSynchronize(event));
  EXPECT_EQ(Words(results, results + 2), (Words{7, 0xffffffff}));
  ASSERT_OK(cuStreamSynchronize(stream));
}

TEST_F(StreamTest, SecondQuerySucceeds) {
  EXPECT_EQ(cuStreamQuery(stream), CUDA_SUCCESS);
  ASSERT_OK(cuMemsetD8Async(allocate(1), 0, 4, stream));
  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(cuStreamQuery(stream), CUDA_SUCCESS);
}

TEST_F(StreamTest, ElapsedTimeNeedsFinishedTimedEvents) {
  CUevent first = makeEvent(), second = makeEvent(), untimed = makeEvent(CU_EVENT_DISABLE_TIMING);
  float milliseconds = -1;
  EXPECT_EQ(cuEventElapsedTime(&milliseconds, first, second), CUDA_ERROR_INVALID_HANDLE);
  for (CUevent event : {untimed, first, second})
    ASSERT_OK(cuEventRecord(event, stream));
  EXPECT_EQ(cuEventElapsedTime(&milliseconds, first, second), CUDA_ERROR_NOT_READY);
  ASSERT_OK(cuEventSynchronize(second));
  EXPECT_EQ(cuEventElapsedTime(&milliseconds, untimed, second), CUDA_ERROR_INVALID_HANDLE);
  ASSERT_OK(cuEventElapsedTime(&milliseconds, first, second));
  EXPECT_GE(milliseconds, 0);
}

TEST_F(StreamTest, DestroyedStreamFinishesItsWork) {
  CUstream other = makeStream();
  CUdeviceptr data = upload({1});
  ASSERT_OK(increment(data, data, 1, other));
  ASSERT_OK(cuStreamDestroy(other));
  EXPECT_EQ(cuStreamSynchronize(other), CUDA_ERROR_INVALID_HANDLE);
  ASSERT_OK(cuCtxSynchronize());
  EXPECT_EQ(download(data, 1), Words{2});
}

TEST_F(StreamTest, UnorderedKernelsRace) {
  CUdeviceptr data = upload({1, 2});
  ASSERT_OK(increment(data, data, 2, makeStream()));
  ASSERT_OK(increment(allocate(1), data + 4, 1, stream));
  ASSERT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_TRUE(logHas("nothing orders the two"));
}

TEST_F(StreamTest, RaceCheckCanBeOff) {
  start({{"RACES", "0"}});
  CUdeviceptr data = upload({1});
  ASSERT_OK(increment(data, data, 1, makeStream()));
  ASSERT_OK(increment(data, data, 1, stream));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
}

TEST_F(StreamTest, StreamsMayShareReadsAndAnAllocation) {
  CUdeviceptr source = upload({1, 2}), result = allocate(4);
  ASSERT_OK(increment(result, source, 2, makeStream()));
  ASSERT_OK(increment(result + 8, source, 2, stream));
  ASSERT_OK(cuCtxSynchronize());
  EXPECT_EQ(download(result, 4), (Words{2, 3, 2, 3}));
}

TEST_F(StreamTest, EventOrdersStreams) {
  CUstream other = makeStream();
  CUevent event = makeEvent();
  CUdeviceptr data = upload({1});
  ASSERT_OK(increment(data, data, 1, other));
  ASSERT_OK(cuEventRecord(event, other));
  ASSERT_OK(cuStreamWaitEvent(stream, event, 0));
  ASSERT_OK(increment(data, data, 1, stream));
  EXPECT_EQ(download(data, 1), Words{3});
}

TEST_F(StreamTest, LegacyStreamOrdersBlockingStreams) {
  CUdeviceptr data = upload({1});
  for (CUstream on : {makeStream(CU_STREAM_DEFAULT), CUstream{}, makeStream(CU_STREAM_DEFAULT)})
    ASSERT_OK(increment(data, data, 1, on));
  ASSERT_OK(cuStreamSynchronize(nullptr));
  EXPECT_EQ(download(data, 1), Words{4});
}

TEST_F(StreamTest, PageableUploadMayOutlastItsCall) {
  CUdeviceptr data = upload({1});
  uint32_t word = 2;
  ASSERT_OK(cuMemcpyHtoD(data, &word, 4));
  ASSERT_OK(increment(allocate(1), data, 1, stream));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
}

} // namespace
} // namespace ingot::driver
