// Element types, and one element to and from text.
#include "compiler/data/Number.h"
#include "test/data/Samples.h"

#include <random>

namespace ingot::test {
namespace {

using enum ElementType;

/// What `text` becomes as `type`.
std::string parsed(llvm::StringRef text, ElementType type,
                   decltype(&parseNumber) parse = parseNumber) {
  char element[8];
  if (llvm::Error error = parse(text, type, element))
    return "error: " + llvm::toString(std::move(error));
  return formatNumber(type, element);
}

uint64_t bitsOf(llvm::StringRef text, ElementType type) {
  uint64_t bits = 0;
  llvm::cantFail(parseNumber(text, type, reinterpret_cast<char *>(&bits)));
  return bits;
}

TEST(ElementType, NamesAndCodesLeadBackToTheType) {
  ASSERT_EQ(allElementTypes().size(), 13U);
  for (ElementType type : allElementTypes()) {
    EXPECT_EQ(parseElementType(nameOf(type)), type);
    EXPECT_EQ(fromDLPack(toDLPack(type)), type);
  }
  EXPECT_EQ(parseElementType("DT_HALF"), Float16);
  EXPECT_EQ(parseElementType("double"), Float64);
  EXPECT_EQ(parseElementType("complex64"), std::nullopt);
  EXPECT_EQ(fromDLPack({2, 8}), std::nullopt);
}

TEST(Number, RecognizesOnlyNumbers) {
  for (const char *text :
       {"0", "-1", "+.5", "2.", "1E+3", "007", "NaN", "-Infinity", "INF", "True"})
    EXPECT_TRUE(isNumber(text)) << text;
  for (const char *text : {"", "-", ".", "1e", "e3", "0x10", "1 ", "1,5", "--1", "+-1", "-true"})
    EXPECT_FALSE(isNumber(text)) << text;
  EXPECT_PRED2(isErrorWith, parsed("1f", Float32), "'1f' is not a number");
}

TEST(Number, AnIntegerMayBeWrittenInAnyWay) {
  EXPECT_EQ(parsed("2.0", Int32), "2");
  EXPECT_EQ(parsed("1e3", Int32), "1000");
  EXPECT_EQ(parsed("-1.250e2", Int8), "-125");
  EXPECT_EQ(parsed("1200e-2", Int8), "12");
  EXPECT_EQ(parsed("010", Int8), "10");
  EXPECT_EQ(parsed("-0.0", UInt8), "0");
  EXPECT_EQ(parsed("0e99999999999999999999", UInt8), "0");
  EXPECT_EQ(parsed("true", Int64), "1");
}

TEST(Number, IntegersAreExactToTheEndsOfTheirRange) {
  EXPECT_EQ(parsed("9007199254740993", Int64), "9007199254740993");
  EXPECT_EQ(parsed("9007199254740993.0", Int64), "9007199254740993");
  EXPECT_EQ(parsed("-9223372036854775808", Int64), "-9223372036854775808");
  EXPECT_EQ(parsed("18446744073709551615", UInt64), "18446744073709551615");
  for (const char *text : {"9223372036854775808", "-9223372036854775809", "1e19", "1e999999999999"})
    EXPECT_PRED2(isErrorWith, parsed(text, Int64), "does not fit int64");
  EXPECT_PRED2(isErrorWith, parsed("18446744073709551616", UInt64), "does not fit uint64");
}

TEST(Number, SaysWhyANumberDoesNotFit) {
  EXPECT_EQ(parsed("300", UInt8), "error: 300 does not fit uint8, which holds 0 to 255");
  EXPECT_EQ(parsed("0.5", UInt8), "error: 0.5 is not an integer, so it does not fit uint8");
  EXPECT_PRED2(isErrorWith, parsed("1.0000000000000000000001", Int32), "not an integer");
  EXPECT_PRED2(isErrorWith, parsed("nan", Int32), "not an integer");
  EXPECT_PRED2(isErrorWith, parsed("2", Bool), "only true and false");
  EXPECT_EQ(parsed("1e5", Float16), "error: 1e5 does not fit float16, which overflows past 65504");
}

// Each text lies just beside a tie, and would land on it by way of a double.
TEST(Number, FloatsAreRoundedOnce) {
  EXPECT_EQ(bitsOf("1.00000005960464477539062500001", Float32), 0x3F800001U);
  EXPECT_EQ(bitsOf("1.000000059604644775390625", Float32), 0x3F800000U);
  EXPECT_EQ(bitsOf("1.00048828125000000000001", Float16), 0x3C01U);
  EXPECT_EQ(bitsOf("1.00048828125", Float16), 0x3C00U);
  EXPECT_EQ(bitsOf("1.00390625000000000000001", BFloat16), 0x3F81U);
  EXPECT_EQ(bitsOf("1.00048828125" + std::string(100000, '0') + "1", Float16), 0x3C01U);
}

TEST(Number, OverflowIsAnErrorButUnderflowIsNot) {
  EXPECT_EQ(parsed("65519.9", Float16), "65504.0");
  EXPECT_PRED2(isErrorWith, parsed("65520", Float16), "overflows");
  EXPECT_EQ(bitsOf("3.4028235e38", Float32), 0x7F7FFFFFU);
  EXPECT_PRED2(isErrorWith, parsed("3.5e38", Float32), "overflows");
  EXPECT_PRED2(isErrorWith, parsed("-1e99999999999999999999", Float64), "overflows");
  EXPECT_EQ(bitsOf("1e-45", Float32), 1U);
  EXPECT_EQ(bitsOf("5e-324", Float64), 1U);
  EXPECT_EQ(parsed("-1e-999999", Float32), "-0.0");
  EXPECT_EQ(parsed("-Infinity", Float16), "-inf");
  EXPECT_EQ(parsed("NaN", BFloat16), "nan");
}

TEST(Number, OnlyAFedIntegerMustBeExactInAFloat) {
  EXPECT_EQ(parsed("16777217", Float32), "16777216.0");
  EXPECT_EQ(parsed("16777217.0", Float32, parseFedNumber), "16777216.0");
  EXPECT_EQ(parsed("-16777218", Float32, parseFedNumber), "-16777218.0");
  EXPECT_PRED2(isErrorWith, parsed("16777217", Float32, parseFedNumber), "exactly");
  EXPECT_PRED2(isErrorWith, parsed("-2049", Float16, parseFedNumber), "exactly");
}

TEST(Number, FormattedFloatsReadBackExactly) {
  EXPECT_EQ(parsed("2.3", Float32), "2.3");
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat
  std::mt19937_64 random(1);
  for (ElementType type : {Float16, BFloat16, Float32, Float64}) {
    for (int trial = 0; trial < 5000; ++trial) {
      uint64_t bits = random() >> (64 - 8 * sizeOf(type));
      std::string text = formatNumber(type, reinterpret_cast<const char *>(&bits));
      if (text != "nan")
        ASSERT_EQ(bitsOf(text, type), bits) << text;
    }
  }
}

TEST(Number, AFloat32SurvivesAReaderThatUsesDoubles) {
  float awkward = 7.038531e-26F;
  std::string text = formatNumber(Float32, reinterpret_cast<const char *>(&awkward));
  EXPECT_EQ(static_cast<float>(std::stod(text)), awkward);
}

} // namespace
} // namespace ingot::test
