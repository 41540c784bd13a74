// Sessions on several threads: sharing, cancelling and timeouts.
#include "test/runtime/StandIn.h"

#include <future>
#include <thread>

namespace ingot::runtime {
namespace {

/// Returns once the endless entry is running.
std::future<int32_t> startSpinning(Toy &toy, Toy::Entry entry) {
  Toy::hasSpun = false;
  auto status = std::async(std::launch::async, [&toy, entry] { return toy.run(entry); });
  Toy::hasSpun.wait(false);
  return status;
}

/// Keeps trying, since a cancel does nothing before the call has begun.
int32_t cancelAndWait(Toy &toy, std::future<int32_t> &status) {
  while (status.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
    api().cancel(toy.get());
  return status.get();
}

TEST(Share, VariablesOutliveTheFirstSession) {
  std::optional<Toy> first(std::in_place);
  Toy other = first->share();
  first->run(Toy::Init);
  first->run(Toy::Bump);
  first.reset();
  EXPECT_EQ(other.peek(), (Floats{1, 1}));
  EXPECT_EQ(Toy().run(Toy::Peek), IngotFailedPrecondition);
}

TEST(Share, ReadersNeverSeeHalfAnUpdateAndNoneIsLost) {
  Toy root;
  root.run(Toy::Init);
  auto write = [](Toy toy) {
    for (int round = 0; round < 100; ++round)
      toy.run(Toy::Bump);
  };
  auto read = [](Toy toy) {
    for (Floats ends = {0, 0}; ends[0] < 200; ends = toy.peek())
      ASSERT_EQ(ends[0], ends[1]);
  };
  {
    std::jthread threads[] = {std::jthread(read, root.share()), std::jthread(read, root.share()),
                              std::jthread(write, root.share()), std::jthread(write, root.share())};
  }
  EXPECT_EQ(root.peek(), (Floats{200, 200}));
}

TEST(Share, ReadersRunSideBySide) {
  Toy busy;
  busy.run(Toy::Init);
  Toy other = busy.share();
  std::future<int32_t> status = startSpinning(busy, Toy::SpinRead);
  EXPECT_EQ(other.peek(), (Floats{0, 0}));
  EXPECT_EQ(cancelAndWait(busy, status), IngotCancelled);
}

TEST(Share, EachThreadHasItsOwnLastError) {
  Toy toy;
  DLTensor view;
  api().get_variable(toy.get(), "first", &view);
  std::jthread([&] { api().get_variable(toy.get(), "second", &view); }).join();
  EXPECT_STREQ(api().last_error(), "there is no variable 'first'");
}

TEST(Cancel, DoesNothingToAnIdleSession) {
  Toy toy;
  api().cancel(toy.get());
  EXPECT_EQ(toy.run(Toy::Init), IngotOk);
}

TEST(Cancel, EndsAWaitForTheVariables) {
  Toy busy;
  busy.run(Toy::Init);
  Toy waiting = busy.share();
  std::future<int32_t> spin = startSpinning(busy, Toy::SpinWrite);
  auto bump = std::async(std::launch::async, [&] { return waiting.run(Toy::Bump); });
  EXPECT_EQ(cancelAndWait(waiting, bump), IngotCancelled);
  EXPECT_EQ(cancelAndWait(busy, spin), IngotCancelled);
  EXPECT_EQ(waiting.peek(), (Floats{0, 0}));
}

TEST(Timeout, AppliesToEachCall) {
  Toy toy(R"({"timeout_ms": 20})");
  for (int round = 0; round < 2; ++round) {
    auto start = std::chrono::steady_clock::now();
    EXPECT_TRUE(failsWith(toy.run(Toy::SpinRead), IngotDeadlineExceeded, {"timeout_ms", "20"}));
    EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(20));
  }
}

TEST(Timeout, EndsAWaitForTheVariables) {
  Scripted reader(R"("variables": [{"name": "v", "dtype": "float32", "shape": []}])",
                  R"({"timeout_ms": 10})");
  IngotSession *another = nullptr;
  ASSERT_EQ(api().share(reader.get(), &another), IngotOk);
  SessionHandle writer(another);
  reader.run([&](IngotCall *) {
    Array one = scalar(1.0F);
    DLTensor value = one.dlpack();
    EXPECT_EQ(api().set_variable(writer.get(), "v", &value), IngotDeadlineExceeded);
    return IngotOk;
  });
}

} // namespace
} // namespace ingot::runtime
