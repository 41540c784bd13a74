#include "runtime/iterators/Routines.h"
#include "runtime/session/Session.h"
#include "runtime/support/Error.h"
#include "runtime/support/Format.h"
#include "test/runtime/StandIn.h"

#include <future>

namespace ingot::runtime {
namespace {

/// A dataset, built up as in tf.data.
struct Stage {
  Stage then(const char *nextKind, const Integers &scalars) const {
    Stage next{nextKind, {*this}, {}, components};
    std::ranges::transform(scalars, std::back_inserter(next.arguments), scalar<int64_t>);
    return next;
  }

  Stage batch(int64_t size, bool dropsRemainder = false) const {
    Stage next = then("batch", {size, dropsRemainder});
    for (Scripted::ResultType &component : next.components)
      ++component.rank;
    return next;
  }

  Stage shuffle(int64_t size) const { return then("shuffle", {size, 7, 11}); }
  Stage shuffleUnseeded(int64_t size) const { return then("shuffle", {size, 0, 0}); }
  Stage repeat(int64_t count) const { return then("repeat", {count}); }
  Stage take(int64_t count) const { return then("take", {count}); }
  Stage skip(int64_t count) const { return then("skip", {count}); }
  Stage shard(int64_t count, int64_t index) const { return then("shard", {count, index}); }

  Stage zip(const Stage &other) const {
    Stage next{"zip", {*this, other}, {}, components};
    std::ranges::copy(other.components, std::back_inserter(next.components));
    return next;
  }

  /// Adds the arguments to `startInputs`.
  std::string config(std::vector<Array> &startInputs) const {
    std::string stages;
    for (const Stage &input : inputs)
      stages += (stages.empty() ? "" : ",") + input.config(startInputs);
    std::string indexes;
    for (const Array &argument : arguments) {
      indexes += join({indexes.empty() ? "" : ",", startInputs.size()});
      startInputs.push_back(argument);
    }
    return join({R"({"kind": ")", kind, R"(", "inputs": [)", stages, R"(], "arguments": [)",
                 indexes, R"(], "reshuffle_each_iteration": )", reshuffles ? "true}" : "false}"});
  }

  std::string kind;
  std::vector<Stage> inputs;
  std::vector<Array> arguments;
  std::vector<Scripted::ResultType> components;
  bool reshuffles = true;
};

Stage range(int64_t start, int64_t stop, int64_t step) {
  return {"range", {}, {scalar(start), scalar(stop), scalar(step)}, {{typeOf<int64_t>(), 0}}};
}

Stage range(int64_t stop) { return range(0, stop, 1); }

Stage slices(const std::vector<Array> &tensors) {
  Stage stage{"tensor_slice", {}, tensors};
  for (const Array &tensor : tensors)
    stage.components.push_back({tensor.type, tensor.view().rank - 1});
  return stage;
}

/// A session with one iterator.
class Reader {
public:
  explicit Reader(const Stage &stage, const char *options = nullptr)
      : components(stage.components),
        session(R"("resources": [{"name": "data", "kind": "iterator", "config": )" +
                    stage.config(startInputs) + "}]",
                options) {}

  int32_t start() { return session.call(ingot_routine_iterator_start, 0, startInputs); }
  int32_t next() { return session.call(ingot_routine_iterator_next, 0, {}, components); }

  bool isStarted() {
    session.call(ingot_routine_iterator_is_started, 0, {}, {{boolType, 0}});
    return session.results.at(0).bytes.at(0);
  }

  /// Up to `limit` elements, with "&" between the components of one.
  std::string read(int limit = 1000) {
    std::string text;
    for (int count = 0; count < limit && next() == IngotOk; ++count) {
      for (const Array &component : session.results) {
        IngotTensor view = component.view();
        text += formatValues(&component == &session.results.back() ? "{} " : "{}&", {&view, 1});
      }
    }
    return text.substr(0, text.size() - 1);
  }

  int32_t save(const std::string &path) { return api().save(session.get(), path.c_str()); }
  int32_t restore(const std::string &path) { return api().restore(session.get(), path.c_str()); }

  std::vector<Array> startInputs;
  std::vector<Scripted::ResultType> components;
  Scripted session;
};

std::string all(const Stage &stage, const char *options = nullptr) {
  Reader reader(stage, options);
  EXPECT_EQ(reader.start(), IngotOk);
  std::string text = reader.read();
  for (int attempt = 0; attempt < 3; ++attempt)
    EXPECT_TRUE(failsWith(reader.next(), IngotOutOfRange, {"'data'"}));
  return text;
}

TEST(Iterator, MustBeStartedAndCanStartOver) {
  Reader reader(range(3));
  EXPECT_FALSE(reader.isStarted());
  EXPECT_TRUE(failsWith(reader.next(), IngotFailedPrecondition, {"'data'"}));
  reader.start();
  EXPECT_TRUE(reader.isStarted());
  EXPECT_EQ(reader.read(2), "0 1");
  reader.start();
  EXPECT_EQ(reader.read(), "0 1 2");
}

TEST(Iterator, KeepsItsOwnCopyOfTheData) {
  Reader reader(slices({vectorOf(Integers{1, 2})}));
  reader.start();
  reader.startInputs = {vectorOf(Integers{3, 4, 5})};
  EXPECT_EQ(reader.read(), "1 2");
  reader.start();
  EXPECT_EQ(reader.read(), "3 4 5");
}

TEST(Iterator, AFailedStartChangesNothing) {
  Reader reader(slices({vectorOf(Integers{1, 2, 3})}), R"({"memory_limit": 1000})");
  reader.start();
  EXPECT_EQ(reader.read(1), "1");
  reader.startInputs = {vectorOf(Integers(200))};
  EXPECT_EQ(reader.start(), IngotResourceExhausted);
  EXPECT_EQ(reader.read(), "2 3");
}

TEST(Iterator, RefusesWrongArguments) {
  const std::pair<Stage, const char *> cases[] = {
      {range(0, 5, 0), "step"},
      {range(5).batch(0), "batch_size"},
      {range(5).shuffle(0), "buffer_size"},
      {range(5).shard(0, 0), "num_shards"},
      {range(5).shard(2, 2), "from 0 to 1, but is 2"},
      {slices({scalar(1)}), "scalar"},
      {slices({vectorOf(Floats(2)), vectorOf(Floats(3))}), "[2] and [3]"},
  };
  for (const auto &[stage, text] : cases)
    EXPECT_TRUE(failsWith(Reader(stage).start(), IngotInvalidArgument, {text}));
}

TEST(Iterator, LongWorkCanBeInterruptedOrLimited) {
  Reader endless(range(3).repeat(-1).skip(INT64_MAX), R"({"timeout_ms": 10})");
  endless.start();
  EXPECT_EQ(endless.next(), IngotDeadlineExceeded);
  Reader greedy(range(INT64_MAX).shuffle(INT64_MAX), R"({"memory_limit": 100000})");
  greedy.start();
  EXPECT_EQ(greedy.next(), IngotResourceExhausted);
}

TEST(Iterator, AWaitForAnotherSessionCanBeInterrupted) {
  TemporaryFolder folder;
  Reader reader(range(3), R"({"timeout_ms": 5})");
  std::lock_guard otherSession(reader.session.get()->sharedState()->resources[0]->mutex);
  EXPECT_EQ(std::async([&] { return reader.start(); }).get(), IngotDeadlineExceeded);
  EXPECT_EQ(std::async([&] { return reader.save(folder / "file"); }).get(), IngotDeadlineExceeded);
}

TEST(Dataset, Range) {
  EXPECT_EQ(all(range(2, 9, 3)), "2 5 8");
  EXPECT_EQ(all(range(3, -3, -3)), "3 0");
  EXPECT_EQ(all(range(3, 0, 1)), "");
  EXPECT_EQ(all(range(INT64_MIN, INT64_MAX, INT64_MAX)),
            "-9223372036854775808 -1 9223372036854775806");
}

TEST(Dataset, TensorSlice) {
  Array labels = vectorOf<uint8_t>({7, 8, 9});
  Array rows({3, 2}, Floats{1, 2, 3, 4, 5, 6});
  EXPECT_EQ(all(slices({labels, rows})), "7&[1, 2] 8&[3, 4] 9&[5, 6]");
  EXPECT_EQ(all(slices({labels, rows}).batch(2)), "[7, 8]&[[1, 2], [3, 4]] [9]&[[5, 6]]");
  EXPECT_EQ(all(slices({Array({2, 0}, Floats())})), "[] []");
  EXPECT_EQ(all(slices({Array({0, 2}, Floats())})), "");
}

TEST(Dataset, ALargeBatchIsCopiedWhole) {
  Integers values(100 * 1000);
  std::ranges::generate(values, [next = 0]() mutable { return next++; });
  Reader reader(slices({Array({100, 1000}, values)}).batch(INT64_MAX));
  reader.start();
  ASSERT_EQ(reader.next(), IngotOk);
  EXPECT_EQ(reader.session.results[0].values<int64_t>(), values);
}

TEST(Dataset, Batch) {
  EXPECT_EQ(all(range(5).batch(2, true)), "[0, 1] [2, 3]");
  EXPECT_EQ(all(range(3).batch(2).repeat(2)), "[0, 1] [2] [0, 1] [2]");
  EXPECT_EQ(all(range(3).repeat(2).batch(4)), "[0, 1, 2, 0] [1, 2]");
  EXPECT_EQ(all(range(5).batch(2).batch(2)), "[[0, 1], [2, 3]] [[4]]");
}

TEST(Dataset, BatchesOfDifferentSizesCannotBeBatched) {
  Reader reader(range(3).batch(2).batch(2));
  reader.start();
  EXPECT_TRUE(failsWith(reader.next(), IngotInvalidArgument, {"different shapes"}));
}

TEST(Dataset, RepeatTakeAndSkip) {
  EXPECT_EQ(all(range(2).repeat(-1).take(5)), "0 1 0 1 0");
  EXPECT_EQ(all(range(2).repeat(0)), "");
  EXPECT_EQ(all(range(0).repeat(-1)), "");
  EXPECT_EQ(all(range(3).batch(2, true).repeat(2)), "[0, 1] [0, 1]");
  EXPECT_EQ(all(range(5).skip(1).take(2).repeat(2)), "1 2 1 2");
  EXPECT_EQ(all(range(2).take(-1).then("prefetch", {})), "0 1");
  EXPECT_EQ(all(range(2).skip(-1)), "");
  EXPECT_EQ(all(range(2).skip(3)), "");
}

TEST(Dataset, ShardAndZip) {
  EXPECT_EQ(all(range(8).shard(3, 1).repeat(2)), "1 4 7 1 4 7");
  EXPECT_EQ(all(range(9).zip(range(3).batch(2))), "0&[0, 1] 1&[2]");
  EXPECT_EQ(all(range(9).zip(range(5, 8, 1)).batch(2)), "[0, 1]&[5, 6] [2]&[7]");
}

TEST(Dataset, AShardMayRequireThatNoneIsEmpty) {
  EXPECT_EQ(all(range(5).then("shard", {3, 0, true})), "0 3");
  EXPECT_EQ(all(range(3).then("shard", {3, 1, true})), "1");
  Reader reader(range(2).then("shard", {3, 0, true}));
  reader.start();
  EXPECT_TRUE(failsWith(reader.next(), IngotInvalidArgument, {"3 shards", "only 2"}));
}

// The expected orders are those of TensorFlow 2.19.
TEST(Shuffle, GivesTensorFlowsOrder) {
  EXPECT_EQ(all(range(10).shuffle(4)), "2 4 0 6 1 7 5 8 3 9");
  EXPECT_EQ(all(range(10).shuffle(100)), "2 4 0 7 6 3 5 8 1 9");
  EXPECT_EQ(all(range(10).shuffle(-2)), "2 4 0 7 6 3 5 8 1 9");
  EXPECT_EQ(all(range(7).batch(2).shuffle(3)), "[4, 5] [2, 3] [0, 1] [6]");
  EXPECT_EQ(all(range(4).repeat(3).shuffle(5)), "2 1 1 0 0 3 3 1 0 3 2 2");
}

TEST(Shuffle, GivesTensorFlowsOrderInEachPass) {
  EXPECT_EQ(all(range(6).shuffle(4).repeat(3)), "2 4 0 5 1 3 2 4 0 1 3 5 0 3 4 1 2 5");
  EXPECT_EQ(all(range(5).shuffle(5).repeat(-1).take(15)), "2 4 0 1 3 4 0 3 1 2 2 3 4 1 0");
  EXPECT_EQ(all(range(8).shuffle(8).take(3).repeat(3)), "6 7 2 6 3 0 4 3 0");
  EXPECT_EQ(all(range(6).shuffle(3).shuffle(4).repeat(2)), "0 4 2 3 1 5 3 2 1 0 4 5");
  EXPECT_EQ(all(range(4).shuffle(4).repeat(2).repeat(2)), "2 1 0 3 2 1 0 3 0 3 2 1 0 1 2 3");
  Stage fixed = range(6).shuffle(4);
  fixed.reshuffles = false;
  EXPECT_EQ(all(fixed.repeat(2)), "1 3 5 0 2 4 1 3 5 0 2 4");
}

TEST(Shuffle, TakesALongElementAfterShortOnes) {
  Stage shortFirst = range(4).batch(3).repeat(2).skip(1);
  std::string text = all(shortFirst.shuffle(9));
  EXPECT_EQ(text.size(), all(shortFirst).size());
  EXPECT_NE(text.find("[0, 1, 2]"), std::string::npos);
}

TEST(Shuffle, WithoutSeedsVariesWithTheSessionsSeedAndEachStart) {
  Stage stage = range(20).shuffleUnseeded(20);
  EXPECT_EQ(all(stage), all(stage));
  EXPECT_NE(all(stage), all(stage, R"({"seed": 1})"));
  Reader reader(stage);
  reader.start();
  reader.start();
  EXPECT_NE(reader.read(), all(stage));
}

TEST(Position, RestoresAtEveryElement) {
  TemporaryFolder folder;
  std::string path = folder / "position";
  for (const Stage &stage :
       {range(7).shuffleUnseeded(3).repeat(3).batch(2),
        range(5).shuffle(9).repeat(3).shuffleUnseeded(4).skip(2).shard(2, 1).repeat(2),
        range(7).batch(2).shuffle(3).take(3).repeat(3).zip(range(20).shuffleUnseeded(5))}) {
    for (int count = 0; count < 14; ++count) {
      Reader saved(stage);
      saved.start();
      saved.start();
      saved.read(count);
      ASSERT_EQ(saved.save(path), IngotOk);
      std::string rest = saved.read();

      ASSERT_EQ(saved.restore(path), IngotOk);
      EXPECT_EQ(saved.read(), rest);
      Reader withoutData(stage);
      ASSERT_EQ(withoutData.restore(path), IngotOk);
      EXPECT_FALSE(withoutData.isStarted());
      withoutData.start();
      EXPECT_EQ(withoutData.read(), rest);
    }
  }
}

TEST(Position, RestoredToAnIteratorWithDataDoesNotSurviveAStart) {
  TemporaryFolder folder;
  Reader reader(range(3));
  reader.start();
  reader.read(2);
  reader.save(folder / "file");
  ASSERT_EQ(reader.restore(folder / "file"), IngotOk);
  reader.start();
  EXPECT_EQ(reader.read(), "0 1 2");
}

TEST(Position, FromBeforeTheFirstStartIsTheBeginning) {
  TemporaryFolder folder;
  Reader reader(range(20).shuffleUnseeded(20));
  reader.save(folder / "file");
  reader.start();
  std::string order = reader.read();
  ASSERT_EQ(reader.restore(folder / "file"), IngotOk);
  EXPECT_EQ(reader.read(), order);
}

TEST(Position, PastShorterDataIsTheEndAndOfAnotherPipelineIsRefused) {
  TemporaryFolder folder;
  Reader saved(range(100).shuffle(10));
  saved.start();
  saved.read(50);
  saved.save(folder / "file");
  Reader shorter(slices({vectorOf(Floats(3))}).shuffle(10));
  ASSERT_EQ(shorter.restore(folder / "file"), IngotOk);
  shorter.start();
  EXPECT_EQ(shorter.next(), IngotOutOfRange);
  EXPECT_TRUE(failsWith(Reader(range(100)).restore(folder / "file"), IngotInvalidArgument,
                        {"data:position"}));
}

} // namespace
} // namespace ingot::runtime
