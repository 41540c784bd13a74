// Graphs, built node by node or captured from streams.
#include "test/cuda/driver/tests/StandInTest.h"

#include <thread>

namespace ingot::driver {
namespace {

class GraphTest : public StandInTest {
protected:
  void SetUp() override {
    start();
    ASSERT_OK(cuGraphCreate(&graph, 0));
    to = from = data = upload({0});
  }

  CUDA_KERNEL_NODE_PARAMS incrementNode() {
    return {incrementKernel, 1, 1, 1, 1, 1, 1, 0, parameters};
  }

  CUgraphNode addIncrement(const std::vector<CUgraphNode> &after = {}) {
    CUgraphNode node = nullptr;
    CUDA_KERNEL_NODE_PARAMS request = incrementNode();
    EXPECT_EQ(cuGraphAddKernelNode(&node, graph, after.data(), after.size(), &request),
              CUDA_SUCCESS);
    return node;
  }

  CUgraphNode addMemset(unsigned value) {
    CUgraphNode node = nullptr;
    CUDA_MEMSET_NODE_PARAMS request{data, 0, value, 4, 1, 1};
    EXPECT_EQ(cuGraphAddMemsetNode(&node, graph, nullptr, 0, &request, context), CUDA_SUCCESS);
    return node;
  }

  CUgraphExec instantiate() const {
    CUgraphExec executable = nullptr;
    EXPECT_EQ(cuGraphInstantiateWithFlags(&executable, graph, 0), CUDA_SUCCESS);
    return executable;
  }

  CUgraph graph = nullptr;
  CUdeviceptr data = 0, to = 0, from = 0;
  void *parameters[2] = {&to, &from};
};

TEST_F(GraphTest, RunsNodesInOrder) {
  uint32_t *result = allocatePinned(1);
  CUgraphNode last = addIncrement({addMemset(40)}), copy = nullptr;
  CUDA_MEMCPY3D request{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                        .srcDevice = data,
                        .dstMemoryType = CU_MEMORYTYPE_HOST,
                        .dstHost = result,
                        .WidthInBytes = 4,
                        .Height = 1,
                        .Depth = 1};
  ASSERT_OK(cuGraphAddMemcpyNode(&copy, graph, &last, 1, &request, context));
  CUgraphExec executable = instantiate();
  ASSERT_OK(cuGraphLaunch(executable, stream));
  ASSERT_OK(cuGraphExecDestroy(executable));
  ASSERT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(*result, 41U);
  EXPECT_EQ(cudaStandInCounter("launch_graph"), 1U);
  EXPECT_EQ(cudaStandInCounter("launch_in_graph"), 1U);
}

TEST_F(GraphTest, MissingDependencyIsRace) {
  addMemset(1);
  addIncrement();
  ASSERT_OK(cuGraphLaunch(instantiate(), stream));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(GraphTest, LaunchesOfOneGraphAreOrdered) {
  addIncrement();
  CUgraphExec executable = instantiate();
  ASSERT_OK(cuGraphLaunch(executable, makeStream()));
  ASSERT_OK(cuGraphLaunch(executable, stream));
  EXPECT_EQ(download(data, 1), Words{2});
}

TEST_F(GraphTest, UpdateAffectsLaterLaunches) {
  CUgraphNode node = addIncrement();
  CUgraphExec executable = instantiate();
  ASSERT_OK(cuGraphLaunch(executable, stream));
  to = allocate(1);
  CUDA_KERNEL_NODE_PARAMS request = incrementNode();
  ASSERT_OK(cuGraphExecKernelNodeSetParams(executable, node, &request));
  ASSERT_OK(cuGraphLaunch(executable, stream));
  EXPECT_EQ(download(data, 1), Words{1});
  EXPECT_EQ(download(to, 1), Words{2});
  ASSERT_OK(cuGraphDestroy(graph));
  EXPECT_EQ(cuGraphExecKernelNodeSetParams(executable, node, &request), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(GraphTest, FreedMemoryFaults) {
  addMemset(1);
  CUgraphExec executable = instantiate();
  ASSERT_OK(cuMemFree(data));
  ASSERT_OK(cuGraphLaunch(executable, stream));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(GraphTest, CaptureRunsNothing) {
  ASSERT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  ASSERT_OK(increment(data, data, 1, stream));
  ASSERT_OK(increment(data, data, 1, stream));
  ASSERT_OK(cuStreamEndCapture(stream, &graph));
  EXPECT_EQ(download(data, 1), Words{0});
  ASSERT_OK(cuGraphLaunch(instantiate(), stream));
  EXPECT_EQ(download(data, 1), Words{2});
}

TEST_F(GraphTest, SynchronizingInvalidatesCapture) {
  ASSERT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  ASSERT_OK(cuStreamIsCapturing(stream, &status));
  EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  EXPECT_EQ(increment(data, data, 1, stream), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  EXPECT_EQ(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  EXPECT_EQ(graph, nullptr);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_SUCCESS);
}

TEST_F(GraphTest, ModeDecidesWhoMayAllocateDuringCapture) {
  auto mayAllocate = [&](CUstreamCaptureMode mode, bool isOtherThread) {
    CUresult result = CUDA_SUCCESS;
    auto attempt = [&] {
      ASSERT_OK(cuCtxSetCurrent(context));
      result = cuMemAlloc(&to, 4);
    };
    EXPECT_EQ(cuStreamBeginCapture(stream, mode), CUDA_SUCCESS);
    isOtherThread ? std::thread(attempt).join() : attempt();
    EXPECT_EQ(cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS, result == CUDA_SUCCESS);
    return result == CUDA_SUCCESS;
  };
  EXPECT_FALSE(mayAllocate(CU_STREAM_CAPTURE_MODE_GLOBAL, true));
  EXPECT_TRUE(mayAllocate(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, true));
  EXPECT_FALSE(mayAllocate(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, false));
  EXPECT_TRUE(mayAllocate(CU_STREAM_CAPTURE_MODE_RELAXED, false));
}

TEST_F(GraphTest, LegacyStreamStaysOutOfCapture) {
  EXPECT_EQ(cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_RELAXED),
            CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  ASSERT_OK(cuStreamBeginCapture(makeStream(CU_STREAM_DEFAULT), CU_STREAM_CAPTURE_MODE_RELAXED));
  EXPECT_EQ(increment(data, data, 1, nullptr), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}

TEST_F(GraphTest, ForkedCaptureMustBeJoined) {
  CUstream other = makeStream();
  CUevent event = makeEvent();
  auto beginAndFork = [&] {
    ASSERT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    ASSERT_OK(cuEventRecord(event, stream));
    ASSERT_OK(cuStreamWaitEvent(other, event, 0));
    ASSERT_OK(increment(data, data, 1, other));
  };
  beginAndFork();
  EXPECT_EQ(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);

  beginAndFork();
  ASSERT_OK(cuEventRecord(event, other));
  ASSERT_OK(cuStreamWaitEvent(stream, event, 0));
  ASSERT_OK(increment(data, data, 1, stream));
  ASSERT_OK(cuStreamEndCapture(stream, &graph));
  ASSERT_OK(cuGraphLaunch(instantiate(), stream));
  EXPECT_EQ(download(data, 1), Words{2});
}

TEST_F(GraphTest, EventsDoNotCrossCapture) {
  CUevent outside = makeEvent(), inside = makeEvent();
  ASSERT_OK(cuEventRecord(outside, stream));
  ASSERT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  ASSERT_OK(cuEventRecord(inside, stream));
  EXPECT_EQ(cuEventQuery(inside), CUDA_ERROR_CAPTURED_EVENT);
  EXPECT_EQ(cuStreamWaitEvent(stream, outside, 0), CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
}

} // namespace
} // namespace ingot::driver
