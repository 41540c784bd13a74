// How launches reach the driver: graphs, long loops, and the profile.
#include "runtime/support/Json.h"
#include "test/cuda/driver/StandIn.h"
#include "test/cuda/runtime/Script.h"

static thread_local int64_t allocationCount = 0;

// The linker's --wrap option decides these names, which stand for `operator new`. Unlike a
// replacement, this does not see the stand-in's allocations.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void *__real__Znwm(size_t size);
extern "C" void *__wrap__Znwm(size_t size) {
  ++allocationCount;
  return __real__Znwm(size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace ingot::runtime {
namespace {

using GpuStream = GpuTest;

/// Ten launches that spell `number` in binary, and add 10 to the first word of temporary 0.
void spell(Steps &steps, int number) {
  void *word = steps.gpu->temporaries[0].data;
  for (int bit = 0; bit < 10; ++bit)
    steps.add(word, word, 1, 1, /*second=*/(number >> bit & 1) != 0);
}

TEST_F(GpuStream, ReplaysAGraphWithOtherArgumentsAndSizes) {
  Script script;
  int32_t addend = 0;
  for (int64_t size : {3, 3, 3, 100, 1, 100}) {
    Array feed({1, size}, Words(size, 7));
    ASSERT_EQ(script.map(feed.dlpack(), ++addend), IngotOk);
    EXPECT_EQ(Array(script.view).values<int32_t>(), Words(size, 7 + addend));
  }
  EXPECT_EQ(cudaStandInCounter("instantiate_graph"), 1u);
  EXPECT_EQ(script.count("graph_launches"), 5);
  EXPECT_EQ(script.count("launches"), 18);
}

TEST_F(GpuStream, PatchesOnlyWhatHasChanged) {
  Script script;
  Array feed({1, 1}, Words{7});
  for (int32_t addend : {1, 1, 1, 1, 2})
    ASSERT_EQ(script.map(feed.dlpack(), addend), IngotOk);
  EXPECT_EQ(cudaStandInCounter("update_graph"), 1u);
}

TEST_F(GpuStream, LaunchesNothingForAnEmptyTensor) {
  Script script;
  ASSERT_EQ(script.map(Array({0, 3}, Words{}).dlpack(), 1), IngotOk);
  EXPECT_NE(script.view.data, nullptr);
  EXPECT_EQ(cudaStandInCounter("launch") + cudaStandInCounter("copy_to_host"), 0u);
}

TEST_F(GpuStream, RefusesMoreBlocksThanAGridHas) {
  auto body = [](Steps &steps) { steps.add(nullptr, nullptr, int64_t{1} << 40, 0); };
  EXPECT_TRUE(failsWith(Script().run(body), IngotResourceExhausted, {"blocks", "in node 'step'"}));
}

TEST_F(GpuStream, MakesNoGraphOfWhatDoesNotRepeat) {
  Script script;
  ASSERT_EQ(script.run([](Steps &steps) { steps.put(0, {0}); }), IngotOk);
  for (int number = 0; number < 300; ++number)
    ASSERT_EQ(script.run([&](Steps &steps) { spell(steps, number); }), IngotOk);
  EXPECT_EQ(cudaStandInCounter("instantiate_graph"), 0u);
}

TEST_F(GpuStream, KeepsABoundedNumberOfGraphs) {
  Script script;
  ASSERT_EQ(script.run([](Steps &steps) { steps.put(0, {0}); }), IngotOk);
  for (int call = 0; call < 400; ++call)
    ASSERT_EQ(script.run([&](Steps &steps) { spell(steps, call / 2); }), IngotOk);
  EXPECT_EQ(cudaStandInCounter("instantiate_graph"), 128u);

  // One that keeps coming takes the place of one that has not come for long.
  for (int call = 0; call < 4096; ++call)
    ASSERT_EQ(script.run([&](Steps &steps) { spell(steps, 1000); }), IngotOk);
  EXPECT_EQ(cudaStandInCounter("instantiate_graph"), 129u);
  auto read = [](Steps &steps) {
    EXPECT_EQ(steps.get(steps.gpu->temporaries[0].data, 1), Words{44960});
  };
  EXPECT_EQ(script.run(read), IngotOk);
}

TEST_F(GpuStream, ALoopBecomesOneGraph) {
  auto body = [](Steps &steps) {
    void *sum = steps.put(0, {0});
    for (int32_t round = 1; round <= 1000; ++round) {
      for (int step = 0; step < 7; ++step)
        steps.add(sum, sum, 1, round, /*second=*/step == 0);
      steps.require(ingot_poll(steps.call));
    }
    EXPECT_EQ(steps.get(sum, 1), Words{7 * 500500});
  };
  Script script;
  EXPECT_EQ(script.run(body), IngotOk);
  EXPECT_EQ(cudaStandInCounter("instantiate_graph"), 1u);
  EXPECT_GT(cudaStandInCounter("launch_in_graph"), 6800u);
}

TEST_F(GpuStream, AWarmStepWaitsOnceAndAllocatesNothing) {
  Script script;
  Script::Body step = [](Steps &steps) {
    int32_t zero = 0;
    void *flag = steps.reserve(0, 4);
    steps.require(ingot_gpu_upload(steps.call, &Steps::site, flag, &zero, 4));
    steps.checkZero(flag);
    steps.reserve(0, 400);
    steps.advance(3);
    steps.update(1);
    steps.update(2);
    steps.assign(4);
  };
  ASSERT_EQ(script.run(step), IngotOk);
  ASSERT_EQ(script.run(step), IngotOk);

  uint64_t gpuAllocations = cudaStandInCounter("allocate");
  int64_t waits = script.count("synchronizations");
  int64_t bytes = script.count("bytes_to_host");
  int64_t hostAllocations = allocationCount;
  ASSERT_EQ(script.run(step), IngotOk);
  EXPECT_EQ(allocationCount, hostAllocations);
  EXPECT_EQ(cudaStandInCounter("allocate"), gpuAllocations);
  EXPECT_EQ(script.count("synchronizations") - waits, 1);
  EXPECT_EQ(script.count("bytes_to_host") - bytes, 8);
  EXPECT_EQ(script.count("graph_launches"), 2);
}

TEST_F(GpuStream, AWaitForNothingIsFree) {
  Script script;
  int64_t before = script.count("synchronizations");
  auto body = [](Steps &steps) {
    steps.update(1);
    steps.require(ingot_gpu_wait(steps.call, &Steps::site));
    steps.update(1);
  };
  ASSERT_EQ(script.run(body), IngotOk);
  EXPECT_EQ(script.count("synchronizations") - before, 1);
  EXPECT_EQ(script.count("bytes_to_host"), 0);
}

TEST_F(GpuStream, ACancelEndsALoopAfterTheRoundsThatBegan) {
  Script script;
  auto loop = [&](Steps &steps) {
    for (int round = 1;; ++round) {
      steps.update(1);
      if (round == 1000)
        api().cancel(script.get());
      steps.require(ingot_poll(steps.call));
    }
  };
  EXPECT_TRUE(failsWith(script.run(loop), IngotCancelled));
  EXPECT_EQ(script.variable("w"), Words(4, 1000));
}

TEST_F(GpuStream, ATimeoutEndsALoop) {
  auto loop = [](Steps &steps) {
    while (true) {
      steps.update(1);
      steps.require(ingot_poll(steps.call));
    }
  };
  EXPECT_TRUE(failsWith(Script(R"({"timeout_ms": 20})").run(loop), IngotDeadlineExceeded));
}

TEST_F(GpuStream, ProfilesKernelsAndCopies) {
  Script script(R"({"profile": true})");
  Array feed({1, 3}, Words{1, 2, 3});
  for (int call = 0; call < 3; ++call) {
    ASSERT_EQ(script.map(feed.dlpack(), 1), IngotOk);
    Json report = Json::parse(api().report(script.get()), "the report");
    std::string events;
    for (const Json &event : report["kernels"].children) {
      events += event["gpu"].text + std::to_string(event["bytes"].asSigned().value_or(0)) + " ";
      EXPECT_EQ(event["entry"].text, "map");
      EXPECT_EQ(event["node"].text, "step");
    }
    EXPECT_EQ(events, "upload12 kernel0 kernel0 kernel0 download12 ");
  }
  EXPECT_EQ(script.count("graph_launches"), 0);
}

} // namespace
} // namespace ingot::runtime
