#include "runtime/threads/ThreadPool.h"

#include <gtest/gtest.h>

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <latch>
#include <set>
#include <thread>

namespace ingot::runtime {
namespace {

/// Runs `body(task, scratch)`, with null for the caller's scratch.
template <typename Body>
void runOn(ThreadPool &pool, int64_t taskCount, const Body &body) {
  IngotKernel kernel = [](const void *arguments, int64_t task, void *scratch) {
    (*static_cast<const Body *>(arguments))(task, scratch);
  };
  pool.run(kernel, &body, taskCount, nullptr);
}

bool runsEachTaskOnce(ThreadPool &pool, int64_t taskCount) {
  std::vector<int> runs(taskCount);
  runOn(pool, taskCount, [&](int64_t task, void *) { ++runs[task]; });
  return std::ranges::count(runs, 1) == taskCount;
}

/// Runs one task on each thread, since none ends before all have begun.
template <typename Body>
void runOnEveryThread(ThreadPool &pool, const Body &body) {
  auto count = static_cast<int64_t>(pool.threadCount());
  std::latch arrivals(count);
  runOn(pool, count, [&](int64_t task, void *scratch) {
    arrivals.arrive_and_wait();
    body(task, scratch);
  });
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (size_t threadCount : {1, 2, 3, 9}) {
    ThreadPool pool(threadCount, 0);
    for (int64_t round = 0; round < 3000; ++round)
      ASSERT_TRUE(runsEachTaskOnce(pool, round % 41)) << threadCount << " threads";
  }
}

TEST(ThreadPool, EachThreadHasItsOwnScratch) {
  ThreadPool pool(4, 1000);
  std::vector<void *> scratches(4);
  runOnEveryThread(pool, [&](int64_t task, void *scratch) { scratches[task] = scratch; });
  EXPECT_EQ(std::set(scratches.begin(), scratches.end()).size(), 4U);
  for (void *scratch : scratches)
    EXPECT_EQ(reinterpret_cast<uintptr_t>(scratch) % 64, 0U);
}

TEST(ThreadPool, SleepingThreadsWakeUp) {
  using namespace std::chrono_literals;
  ThreadPool pool(3, 64);
  std::atomic<int> workerTasks = 0;
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(5ms); // the workers fall asleep
    runOnEveryThread(pool, [&](int64_t, void *scratch) {
      if (!scratch)
        return;
      std::this_thread::sleep_for(5ms); // and so does the caller
      ++workerTasks;
    });
  }
  EXPECT_EQ(workerTasks, 6);
}

TEST(ThreadPool, OthersTakeOverTheTasksOfAStuckThread) {
  ThreadPool pool(2, 0);
  for (int64_t stuck : {0, 50}) {
    std::latch others(99);
    runOn(pool, 100, [&](int64_t task, void *) {
      if (task == stuck)
        others.wait();
      else
        others.count_down();
    });
    EXPECT_TRUE(others.try_wait());
  }
}

TEST(ThreadPool, SeveralThreadsLaunchAtOnce) {
  ThreadPool pool(3, 0);
  auto launchOften = [&] {
    for (int64_t round = 0; round < 2000; ++round)
      ASSERT_TRUE(runsEachTaskOnce(pool, 2 + round % 13));
  };
  std::jthread first(launchOften);
  std::jthread other(launchOften);
  launchOften();
}

TEST(ThreadPool, WorkersBlockSignalsAndTheCallerDoesNot) {
  ThreadPool pool(3, 64);
  runOnEveryThread(pool, [](int64_t, void *scratch) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    EXPECT_EQ(sigismember(&mask, SIGINT), scratch ? 1 : 0);
  });
}

TEST(ThreadPool, WorkersFlushSubnormals) {
  ThreadPool pool(2, 64);
  runOnEveryThread(pool, [](int64_t, void *scratch) {
    volatile float small = 1e-30F;
    EXPECT_EQ(small * 1e-10F == 0, scratch != nullptr);
  });
}

TEST(ThreadPool, TheChildOfAForkGetsNewWorkers) {
  auto used = std::make_unique<ThreadPool>(3, 0);
  auto abandoned = std::make_unique<ThreadPool>(3, 0);
  ASSERT_TRUE(runsEachTaskOnce(*used, 10) && runsEachTaskOnce(*abandoned, 10));
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    runOnEveryThread(*used, [](int64_t, void *) {});
    used.reset();
    abandoned.reset();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(runsEachTaskOnce(*used, 10));
}

} // namespace
} // namespace ingot::runtime
