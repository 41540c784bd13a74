// Creating a session for a GPU, its memory, and its variables.
#include "runtime/support/Error.h"
#include "test/cuda/driver/StandIn.h"
#include "test/cuda/runtime/Script.h"

#include <numeric>
#include <thread>

namespace ingot::runtime {
namespace {

using GpuSession = GpuTest;

testing::AssertionResult createFails(IngotStatus status, const std::string &text,
                                     const std::string &options = "{}",
                                     const IngotGpuCode &code = Script::defaultCode()) {
  try {
    Script script(options, code);
  } catch (const Error &error) {
    if (error.status == status && std::string(error.what()).find(text) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "status " << error.status << ": " << error.what();
  }
  return testing::AssertionFailure() << "it succeeded";
}

TEST_F(GpuSession, RefusesAnOldGpu) {
  restart("CAPABILITY", "7.5");
  EXPECT_TRUE(createFails(IngotFailedPrecondition,
                          "GPU 0 (Stand-in GPU 0) is too old: it has compute capability 7.5, and "
                          "this library was compiled for 8.0"));
}

TEST_F(GpuSession, ChoosesItsGpu) {
  restart("DEVICES", "2");
  EXPECT_TRUE(createFails(IngotInvalidArgument, "'gpu' is 2, but the GPUs are numbered from 0 to 1",
                          R"({"gpu": 2})"));
  Script script(R"({"gpu": 1})");
  EXPECT_NE(std::string(api().report(script.get())).find("Stand-in GPU 1"), std::string::npos);
  ASSERT_EQ(script.run([](Steps &steps) { steps.update(3); }), IngotOk);
  EXPECT_EQ(script.variable("w"), Words(4, 3));
}

TEST_F(GpuSession, ShowsWhyItsKernelsDoNotCompile) {
  expectsMistake = true;
  IngotGpuCode code = Script::defaultCode();
  code.ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.entry add() { frobnicate; }";
  EXPECT_TRUE(createFails(IngotInternal, "CUDA_ERROR_INVALID_PTX", "{}", code));
  EXPECT_TRUE(createFails(IngotInternal, "frobnicate", "{}", code));
}

TEST_F(GpuSession, AsksForLargeSharedMemory) {
  IngotGpuCode code = Script::defaultCode();
  std::vector<IngotGpuKernel> kernels(code.kernels, code.kernels + code.kernelCount);
  kernels[0].sharedBytes = 100 << 10;
  code.kernels = kernels.data();
  EXPECT_EQ(Script("{}", code).run([](Steps &steps) { steps.update(1); }), IngotOk);
  restart("CAPABILITY", "8.6");
  EXPECT_TRUE(createFails(IngotFailedPrecondition, "102400 bytes of shared memory", "{}", code));
}

TEST_F(GpuSession, LeavesTheCallersContextCurrent) {
  restart("DEVICES", "2");
  CUcontext mine = nullptr;
  CUcontext current = nullptr;
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&mine, 1), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxPushCurrent(mine), CUDA_SUCCESS);
  EXPECT_EQ(Script().run([](Steps &steps) { steps.checkZero(steps.put(0, {1})); }),
            IngotInvalidArgument);
  ASSERT_EQ(cuCtxPopCurrent(&current), CUDA_SUCCESS);
  EXPECT_EQ(current, mine);
  ASSERT_EQ(cuCtxGetCurrent(&current), CUDA_SUCCESS);
  EXPECT_EQ(current, nullptr);
  cuDevicePrimaryCtxRelease(1);
}

TEST_F(GpuSession, HasItsConstantsAndZeroedVariables) {
  auto body = [](Steps &steps) {
    EXPECT_EQ(steps.get(steps.gpu->constants[0], 3), (Words{10, 20, 30}));
    EXPECT_EQ(steps.get(steps.call->variables[Script::W].data, 4), Words(4, 0));
  };
  EXPECT_EQ(Script().run(body), IngotOk);
}

TEST_F(GpuSession, SurvivesTheFailureOfAnyAllocation) {
  Array feed({2, 2}, Words{1, 2, 3, 4});
  for (int failing = 1; failing == 1 || cudaStandInCounter("out_of_memory") > 0; ++failing) {
    restart("FAIL_ALLOCATION", std::to_string(failing));
    try {
      // Within a call, it makes room and tries again.
      Script script;
      ASSERT_EQ(script.map(feed.dlpack(), 5), IngotOk) << failing;
      EXPECT_EQ(Array(script.view).values<int32_t>(), (Words{6, 7, 8, 9}));
    } catch (const Error &error) {
      EXPECT_EQ(error.status, IngotResourceExhausted) << error.what();
    }
  }
}

TEST_F(GpuSession, WorksOnAfterRunningOutOfMemory) {
  Array large({100, 100}, Words(10000, 1));
  Array small({1, 2}, Words{1, 2});
  // The large call needs three buffers of 40000 bytes.
  for (int memory : {30000, 70000, 110000}) {
    restart("MEMORY", std::to_string(memory));
    Script script;
    EXPECT_TRUE(failsWith(script.map(large.dlpack(), 5), IngotResourceExhausted,
                          {"cannot allocate 40000 bytes: GPU 0", "is out of memory", "'step'"}));
    EXPECT_EQ(script.run([](Steps &steps) { steps.reserve(3, 20000); }), IngotOk);
    ASSERT_EQ(script.map(small.dlpack(), 5), IngotOk);
    EXPECT_EQ(Array(script.view).values<int32_t>(), (Words{6, 7}));
  }
}

TEST_F(GpuSession, CountsTheGpusBytesAgainstTheLimit) {
  // The variables take 40020 bytes, 16 of them on the GPU.
  EXPECT_TRUE(createFails(IngotResourceExhausted, "memory_limit", R"({"memory_limit": 40019})"));
  Script script(R"({"memory_limit": 50020})");
  EXPECT_TRUE(failsWith(script.run([](Steps &steps) { steps.reserve(0, 10001); }),
                        IngotResourceExhausted, {"memory_limit is 50020, and 40020 are in use"}));
  auto replace = [](Steps &steps) {
    void *first = steps.put(0, Words(2000));
    steps.add(first, first, 2000, 1);
    steps.reserve(0, 10000);
  };
  EXPECT_EQ(script.run(replace), IngotOk);
}

TEST_F(GpuSession, RefusesASizeThatOverflowed) {
  EXPECT_TRUE(failsWith(Script().run([](Steps &steps) { steps.reserve(0, -1); }),
                        IngotResourceExhausted, {"2^63 bytes"}));
}

TEST_F(GpuSession, KeepsAReplacedBufferForQueuedWork) {
  auto body = [](Steps &steps) {
    void *result = steps.reserve(1, 8);
    steps.add(result, steps.put(0, {1, 2}), 2, 10);
    steps.put(0, Words(1000, 7));
    EXPECT_EQ(steps.get(result, 2), (Words{11, 12}));
  };
  EXPECT_EQ(Script().run(body), IngotOk);
}

TEST_F(GpuSession, GrowsABufferWithItsContents) {
  Words expected(1000);
  std::iota(expected.begin(), expected.end(), 10);
  auto body = [&](Steps &steps) {
    IngotBuffer &list = steps.gpu->temporaries[0];
    for (int32_t index = 0; index < 1000; ++index) {
      steps.require(ingot_gpu_grow(steps.call, &list, 4 * index + 4));
      steps.add(static_cast<int32_t *>(list.data) + index, steps.gpu->constants[0], 1, index);
    }
    EXPECT_EQ(steps.get(list.data, 1000), expected);
  };
  Script script;
  uint64_t before = cudaStandInCounter("allocate");
  EXPECT_EQ(script.run(body), IngotOk);
  EXPECT_EQ(cudaStandInCounter("allocate") - before, 5u);
}

TEST_F(GpuSession, CopiesMoreThanItCanStage) {
  Words words(5'000'001);
  std::iota(words.begin(), words.end(), 0);
  auto body = [&](Steps &steps) {
    EXPECT_TRUE(steps.get(steps.put(0, words), words.size()) == words);
  };
  EXPECT_EQ(Script().run(body), IngotOk);
}

TEST_F(GpuSession, SavesAndRestoresVariablesOnBothSides) {
  TemporaryFolder folder;
  std::string path = folder / "checkpoint";
  Script first;
  Array value = vectorOf(Words{1, 2, 3, 4});
  DLTensor tensor = value.dlpack();
  ASSERT_EQ(api().set_variable(first.get(), "w", &tensor), IngotOk);
  ASSERT_EQ(first.run([](Steps &steps) { steps.update(10); }), IngotOk);
  ASSERT_EQ(first.run([](Steps &steps) { steps.assign(5); }), IngotOk);
  ASSERT_EQ(api().save(first.get(), path.c_str()), IngotOk);

  Script second;
  ASSERT_EQ(api().restore(second.get(), path.c_str()), IngotOk);
  EXPECT_EQ(second.variable("w"), (Words{11, 12, 13, 14}));
  EXPECT_EQ(second.variable("n"), Words{5});
}

TEST_F(GpuSession, SharesVariablesBetweenThreads) {
  auto work = [](Script script) {
    Array feed({1, 2}, Words{1, 2});
    for (int32_t round = 0; round < 100; ++round) {
      EXPECT_EQ(script.run([](Steps &steps) { steps.update(1); }), IngotOk);
      EXPECT_EQ(script.map(feed.dlpack(), round), IngotOk);
      EXPECT_EQ(Array(script.view).values<int32_t>(), (Words{1 + round, 2 + round}));
    }
  };
  std::optional<Script> first(std::in_place);
  Script last = first->share();
  std::thread one(work, first->share());
  std::thread another(work, first->share());
  first.reset();
  one.join();
  another.join();
  EXPECT_EQ(last.variable("w"), Words(4, 200));
}

TEST_F(GpuSession, NamesAFaultOfTheGpu) {
  expectsMistake = true;
  Script script;
  auto fault = [](Steps &steps) { steps.add(steps.reserve(0, 4), steps.gpu->constants[0], 3, 0); };
  EXPECT_TRUE(failsWith(script.run(fault), IngotInternal, {"CUDA_ERROR_ILLEGAL_ADDRESS"}));
  EXPECT_TRUE(failsWith(script.run([](Steps &steps) { steps.update(1); }), IngotInternal,
                        {"CUDA_ERROR_ILLEGAL_ADDRESS"}));
}

} // namespace
} // namespace ingot::runtime
