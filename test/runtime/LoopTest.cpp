// The iterators of loops over datasets.
#include "test/runtime/MappedLoop.h"

namespace ingot::runtime {
namespace {

// The expected orders are those of TensorFlow 2.19.
TEST(Loop, ReshufflesADatasetThatItMeetsAgain) {
  MappedLoop loop;
  loop.run(1);
  EXPECT_EQ(loop.seen, (Integers{20, 10, 0, 50, 40, 30}));
  loop.run(1, /*rounds=*/2);
  EXPECT_EQ(loop.seen, (Integers{40, 20}));
  loop.run(1);
  EXPECT_EQ(loop.seen, (Integers{0, 30, 40, 10, 20, 50}));
  loop.run(2);
  EXPECT_EQ(loop.seen, (Integers{20, 10, 0, 50, 40, 30}));
}

TEST(Loop, WithoutSeedsHasANewOrderEachTimeAndResumesFromACheckpoint) {
  TemporaryFolder folder;
  std::string path = folder / "file";
  MappedLoop loop;
  loop.forgetSeeds();
  loop.run(1);
  Integers first = loop.seen;
  ASSERT_EQ(api().save(loop.session.get(), path.c_str()), IngotOk);
  loop.run(2);
  EXPECT_NE(loop.seen, first);

  MappedLoop resumed;
  resumed.forgetSeeds();
  ASSERT_EQ(api().restore(resumed.session.get(), path.c_str()), IngotOk);
  resumed.run(1);
  EXPECT_EQ(resumed.seen, loop.seen);
}

TEST(Loop, GivesZerosPastTheEnd) {
  Scripted session(R"("resources": [{"name": "loop", "kind": "loop_iterator",
                                     "config": {"kind": "tensor_slice", "arguments": [0]}}])");
  ASSERT_EQ(session.call(ingot_routine_loop_start, 0, {Array({1, 2}, Floats{3, 4})}), IngotOk);
  for (bool exists : {true, false, false}) {
    ASSERT_EQ(session.call(ingot_routine_loop_next, 0, {vectorOf(Integers{2})},
                           {{typeOf<float>(), 1}, {boolType, 0}}),
              IngotOk);
    EXPECT_EQ(session.results[0].values<float>(), exists ? (Floats{3, 4}) : (Floats{0, 0}));
    EXPECT_EQ(session.results[1].bytes[0], exists);
  }
}

} // namespace
} // namespace ingot::runtime
