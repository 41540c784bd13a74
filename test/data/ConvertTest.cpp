// Checked conversion of arrays, and their sizes.
#include "compiler/data/Convert.h"
#include "test/data/Samples.h"

#include <cmath>

namespace ingot::test {
namespace {

using enum ElementType;

template <typename T>
std::string converted(ElementType from, std::initializer_list<T> values, ElementType to) {
  std::string bytes = bytesOf(values);
  return show(convert(Array{from, {std::ssize(values)}, {bytes.begin(), bytes.end()}}, to));
}

TEST(Convert, ZeroAndOneGoBetweenAllTypes) {
  const Array original{Bool, {2}, {0, 1}};
  for (ElementType first : allElementTypes()) {
    for (ElementType second : allElementTypes()) {
      Array array = llvm::cantFail(convert(llvm::cantFail(convert(original, first)), second));
      EXPECT_EQ(show(convert(std::move(array), Int32)), "int32 [2]: 0 1");
    }
  }
}

TEST(Convert, RoundsFloatsAndKeepsNonFiniteOnes) {
  EXPECT_EQ(converted<double>(Float64, {0.1, NAN, -INFINITY, 1e-60}, Float32),
            "float32 [4]: 0.1 nan -inf 0.0");
  EXPECT_EQ(converted<float>(Float32, {2049, INFINITY}, Float16), "float16 [2]: 2048.0 inf");
  EXPECT_PRED2(isErrorWith, converted<double>(Float64, {1e39}, Float32), "overflows");
  EXPECT_PRED2(isErrorWith, converted<float>(Float32, {70000}, Float16), "overflows");
}

TEST(Convert, TakesOnlyWholeFloatsAsIntegers) {
  EXPECT_EQ(converted<double>(Float64, {-3, -0x1p63}, Int64), "int64 [2]: -3 -9223372036854775808");
  EXPECT_PRED2(isErrorWith, converted<double>(Float64, {0x1p63}, Int64), "does not fit");
  EXPECT_PRED2(isErrorWith, converted<double>(Float64, {0x1p64}, UInt64), "does not fit");
  EXPECT_PRED2(isErrorWith, converted<float>(Float32, {0.5}, Int32), "0.5 is not an integer");
  EXPECT_PRED2(isErrorWith, converted<float>(Float32, {NAN}, Int32), "nan is not an integer");
}

TEST(Convert, NeverChangesAnInteger) {
  EXPECT_EQ(converted<int64_t>(Int64, {INT64_MIN}, Float32), "float32 [1]: -9.223372e+18");
  EXPECT_PRED2(isErrorWith, converted<int64_t>(Int64, {16777217}, Float32), "exactly");
  EXPECT_PRED2(isErrorWith, converted<uint64_t>(UInt64, {UINT64_MAX}, Float64), "exactly");
  EXPECT_PRED2(isErrorWith, converted<int16_t>(Int16, {257}, BFloat16), "exactly");
  EXPECT_PRED2(isErrorWith, converted<int8_t>(Int8, {-1}, UInt64), "-1 does not fit uint64");
  EXPECT_PRED2(isErrorWith, converted<uint8_t>(UInt8, {2}, Bool), "2 does not fit bool");
}

TEST(Convert, NamesTheElementAtFault) {
  EXPECT_PRED2(isErrorWith, show(convert(Array{Int8, {2, 3}, {0, 0, 0, 0, 0, -7}}, UInt8)),
               "element [1, 2]: -7");
}

TEST(Array, RefusesSizesThatOverflow) {
  EXPECT_EQ(byteCount(Float32, {}), 4);
  EXPECT_EQ(byteCount(Int16, {3, 0}), 0);
  EXPECT_EQ(byteCount(Int16, {-1}), std::nullopt);
  EXPECT_EQ(byteCount(Int16, {int64_t{1} << 62}), std::nullopt);
}

} // namespace
} // namespace ingot::test
