// Checks that kernels make while the host goes on.
#include "runtime/support/Format.h"
#include "test/cuda/runtime/Script.h"

#include <numeric>

namespace ingot::runtime {
namespace {

class GpuCheck : public GpuTest {
protected:
  static testing::AssertionResult failsAt(int32_t status, int tag) {
    std::string expected = "check " + std::to_string(tag) + " found 7\n  in node 'check'\n" +
                           "  at model.json:2:1\n  called from model.json:3:1";
    if (status == IngotInvalidArgument && api().last_error() == expected)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "status " << status << ": " << api().last_error();
  }

  static void pass(Steps &steps, int tag = 0) { steps.checkZero(steps.put(0, {0}), tag); }
  static void fail(Steps &steps, int tag = 0) { steps.checkZero(steps.put(1, {7}), tag); }

  static uint64_t positionOf(Script &script) {
    uint64_t position = 0;
    EXPECT_EQ(script.run([&](Steps &steps) { position = steps.advance(0); }), IngotOk);
    return position;
  }
};

TEST_F(GpuCheck, KeepsWhatCameBeforeAndUndoesWhatCameAfter) {
  Script script;
  auto body = [](Steps &steps) {
    for (int tag = 1; tag <= 4; ++tag) {
      (tag < 3 ? pass : fail)(steps, tag);
      steps.update(tag);
      steps.assign(tag);
      steps.advance(tag);
    }
  };
  EXPECT_TRUE(failsAt(script.run(body), 3));
  EXPECT_EQ(script.variable("w"), Words(4, 3));
  EXPECT_EQ(script.variable("n"), Words{2});
  EXPECT_EQ(positionOf(script), 3u);
}

TEST_F(GpuCheck, LeavesVariablesUninitializedAndTheRecordClear) {
  Script script;
  auto initialize = [](Steps &steps) {
    steps.update(1);
    steps.assign(1);
  };
  auto failing = [&](Steps &steps) {
    fail(steps);
    initialize(steps);
  };
  EXPECT_TRUE(failsAt(script.run(failing), 0));
  EXPECT_FALSE(script.isInitialized("w"));
  EXPECT_FALSE(script.isInitialized("n"));
  EXPECT_EQ(script.run(initialize), IngotOk);
  EXPECT_EQ(script.variable("w"), Words(4, 1));
}

TEST_F(GpuCheck, WinsOverAnyLaterError) {
  Script script;
  std::vector<Script::Body> endings = {
      [](Steps &steps) { steps.require(ingot_gpu_wait(steps.call, &Steps::site)); },
      [](Steps &steps) { steps.reserve(2, int64_t{1} << 50); },
      [](Steps &steps) { steps.add(nullptr, nullptr, int64_t{1} << 40, 0); },
      [](Steps &steps) {
        ingot_fail(steps.call, "the end of the data", nullptr, 0);
        steps.require(IngotOutOfRange);
      },
      [&](Steps &steps) {
        api().cancel(script.get());
        steps.require(ingot_poll(steps.call));
      }};
  for (const Script::Body &ending : endings) {
    auto body = [&](Steps &steps) {
      fail(steps, 5);
      ending(steps);
    };
    EXPECT_TRUE(failsAt(script.run(body), 5));
  }
}

TEST_F(GpuCheck, ThatPassesLeavesALaterErrorAlone) {
  Script script;
  auto body = [](Steps &steps) {
    pass(steps);
    steps.update(1);
    ingot_fail(steps.call, "the end of the data", nullptr, 0);
    steps.require(IngotOutOfRange);
  };
  EXPECT_TRUE(failsWith(script.run(body), IngotOutOfRange, {"the end of the data"}));
  EXPECT_EQ(script.variable("w"), Words(4, 1));
}

TEST_F(GpuCheck, EndsAnEndlessLoopThatMakesIt) {
  Script script;
  auto body = [](Steps &steps) {
    void *zero = steps.put(0, {0});
    void *seven = steps.put(1, {7});
    for (int round = 0;; ++round) {
      steps.checkZero(round == 5000 ? seven : zero, round);
      steps.assign(round);
      steps.update(1);
    }
  };
  EXPECT_TRUE(failsAt(script.run(body), 5000));
  EXPECT_EQ(script.variable("n"), Words{4999});
  EXPECT_EQ(script.variable("w"), Words(4, 5000));
}

TEST_F(GpuCheck, EndsAnEndlessLoopOnTheHost) {
  auto body = [](Steps &steps) {
    fail(steps);
    while (true)
      steps.require(ingot_poll(steps.call));
  };
  EXPECT_TRUE(failsAt(Script().run(body), 0));
}

TEST_F(GpuCheck, IsDecidedBeforeALargeVariableChanges) {
  auto body = [](Steps &steps) {
    fail(steps);
    steps.require(ingot_gpu_remember(steps.call, &Steps::site, Script::Large));
    ADD_FAILURE() << "the host went on";
  };
  EXPECT_TRUE(failsAt(Script().run(body), 0));
}

TEST_F(GpuCheck, StopsOnlyLaterDownloads) {
  Words targets = {0, 0};
  auto body = [&](Steps &steps) {
    const void *source = steps.gpu->constants[0];
    steps.require(ingot_gpu_download(steps.call, &Steps::site, &targets[0], source, 4));
    fail(steps);
    steps.require(ingot_gpu_download(steps.call, &Steps::site, &targets[1], source, 4));
  };
  EXPECT_TRUE(failsAt(Script().run(body), 0));
  EXPECT_EQ(targets, (Words{10, 0}));
}

TEST_F(GpuCheck, GivesNoRandomNumbersBackAfterAnotherSessionHasDrawn) {
  Script script;
  Script other = script.share();
  Array feed({0, 0}, Words{});
  auto body = [&](Steps &steps) {
    fail(steps);
    steps.advance(2);
    EXPECT_EQ(other.map(feed.dlpack(), [](Steps &theirs) { theirs.advance(3); }), IngotOk);
    steps.advance(4);
  };
  EXPECT_TRUE(failsAt(script.map(feed.dlpack(), body), 0));
  EXPECT_EQ(positionOf(script), 5u);
}

TEST(GpuMessage, ShowsOnlyTheElementsThatAreKnown) {
  Words words(100);
  std::iota(words.begin(), words.end(), 0);
  Array array = vectorOf(words);
  IngotTensor values[] = {
      array.view(), array.view(), array.view(), {words.data(), nullptr, 0, array.type}};
  int64_t known[] = {16, 16, 400, 0};
  EXPECT_EQ(formatValues("{} {2} {} {}", values, known),
            "[0, 1, 2, 3, ...] [0, 1, ...] [0, 1, 2, ..., 97, 98, 99] ...");
}

} // namespace
} // namespace ingot::runtime
