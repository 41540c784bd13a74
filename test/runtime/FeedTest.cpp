// How feeds are checked, and the layouts that they may have.
#include "test/runtime/StandIn.h"

namespace ingot::runtime {
namespace {

class Feed : public testing::Test {
protected:
  testing::AssertionResult isRefused(const DLTensor &feed, const std::string &text) {
    return failsWith(toy.run(Toy::Affine, {feed}), IngotInvalidArgument, {"feed 'x'", text});
  }

  /// What the entry read from a view of `x`.
  Floats read(Integers shape, Integers strides, uint64_t firstElement) {
    DLTensor feed = x.dlpack();
    feed.shape = shape.data();
    feed.strides = strides.data();
    feed.byte_offset = firstElement * sizeof(float);
    Floats values = toy.fetch(Toy::Affine, {feed}).values<float>();
    for (float &value : values)
      value = (value - 1) / 2;
    return values;
  }

  Toy toy;
  Array x = Array({4, 3}, Floats{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
};

TEST_F(Feed, OfAWrongTypeOrShapeIsRefused) {
  EXPECT_TRUE(isRefused(Array({1, 3}, Integers(3)).dlpack(), "must be float32, but is int64"));
  EXPECT_TRUE(isRefused(Array({3}, Floats(3)).dlpack(), "shape [?, 3], but has [3]"));
  EXPECT_TRUE(isRefused(Array({1, 2}, Floats(2)).dlpack(), "shape [?, 3], but has [1, 2]"));
}

TEST_F(Feed, ThatIsMalformedIsRefused) {
  auto altered = [&](auto change) {
    DLTensor feed = x.dlpack();
    change(feed);
    return feed;
  };
  int64_t negative[] = {-1, 3};
  int64_t overflowing[] = {int64_t{1} << 62, 3};
  EXPECT_TRUE(isRefused({}, "host memory"));
  EXPECT_TRUE(isRefused(altered([](DLTensor &t) { t.device.device_type = kDLCUDA; }), "host"));
  EXPECT_TRUE(isRefused(altered([](DLTensor &t) { t.dtype.code = 5; }), "DLPack code 5"));
  EXPECT_TRUE(isRefused(altered([](DLTensor &t) { t.dtype.lanes = 2; }), "lane"));
  EXPECT_TRUE(isRefused(altered([](DLTensor &t) { t.ndim = -1; }), "rank -1"));
  EXPECT_TRUE(isRefused(altered([](DLTensor &t) { t.data = nullptr; }), "null data"));
  EXPECT_TRUE(isRefused(altered([](DLTensor &t) { t.shape = nullptr; }), "null shape"));
  EXPECT_TRUE(isRefused(altered([&](DLTensor &t) { t.shape = negative; }), "impossible"));
  EXPECT_TRUE(isRefused(altered([&](DLTensor &t) { t.shape = overflowing; }), "impossible"));
}

TEST_F(Feed, CountsAndTheEntryAreChecked) {
  DLTensor feed = x.dlpack();
  EXPECT_TRUE(failsWith(toy.run(Toy::Affine), IngotInvalidArgument, {"feeds is 0", "[x]"}));
  EXPECT_TRUE(failsWith(api().run(toy.get(), Toy::Affine, &feed, 1, nullptr, 0),
                        IngotInvalidArgument, {"fetches is 0", "[y]"}));
  for (int32_t entry : {-1, Toy::Pair + 1})
    EXPECT_TRUE(failsWith(api().run(toy.get(), entry, nullptr, 0, nullptr, 0), IngotInvalidArgument,
                          {"no entry"}));
}

TEST_F(Feed, NamedDimensionsMustAgree) {
  Array flags = vectorOf<uint8_t>({1, 0, 1}, boolType);
  EXPECT_TRUE(failsWith(toy.run(Toy::Pair, {flags.dlpack(), Array({2, 2}, Floats(4)).dlpack()}),
                        IngotInvalidArgument,
                        {"'n' is 3 on axis 0 of feed 'flags'", "2 on axis 0 of feed 'weights'"}));
}

TEST_F(Feed, StridesAndOffsetsAreHonoured) {
  EXPECT_EQ(read({2, 3}, {3, 1}, 3), (Floats{3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(read({2, 3}, {6, 1}, 0), (Floats{0, 1, 2, 6, 7, 8}));
  EXPECT_EQ(read({2, 3}, {1, 4}, 0), (Floats{0, 4, 8, 1, 5, 9}));
  EXPECT_EQ(read({2, 3}, {-3, -1}, 11), (Floats{11, 10, 9, 8, 7, 6}));
  EXPECT_EQ(read({2, 3}, {0, 1}, 1), (Floats{1, 2, 3, 1, 2, 3}));
  EXPECT_EQ(read({1, 3}, {77, 1}, 0), (Floats{0, 1, 2}));
  EXPECT_EQ(read({0, 3}, {1, 5}, 0), Floats{});
}

TEST_F(Feed, MayLieAtAnOddAddress) {
  DLTensor feed = x.dlpack();
  std::vector<char> shifted(1 + x.bytes.size());
  std::ranges::copy(x.bytes, &shifted[1]);
  feed.data = &shifted[1];
  EXPECT_EQ(toy.fetch(Toy::Affine, {feed}).values<float>().back(), 23);
}

TEST_F(Feed, AnyNonzeroByteIsTrue) {
  Array flags = vectorOf<uint8_t>({0, 1, 2, 255}, boolType);
  Array result = toy.fetch(Toy::Pair, {flags.dlpack(), Array({4, 2}, Floats(8)).dlpack()});
  EXPECT_EQ(result.bytes, (std::vector<char>{0, 1, 1, 1}));
  EXPECT_EQ(flags.bytes[2], 2);
}

} // namespace
} // namespace ingot::runtime
