// Tables as people save them.
#include "compiler/data/Csv.h"
#include "test/data/Samples.h"

namespace ingot::test {
namespace {

std::string table(llvm::StringRef text, int64_t columnCount = -1) {
  return show(parseCsv(text, ElementType::Float32, columnCount));
}

constexpr char expected[] = "float32 [2, 2]: 1.5 2.0 -3.0 4.25";

TEST(Csv, TakesAnyLineEndsAndBlankLines) {
  EXPECT_EQ(table("1.5,2\n-3,4.25"), expected);
  EXPECT_EQ(table("1.5,2\r\n-3,4.25\r\n\x1A"), expected);
  EXPECT_EQ(table("1.5,2\r-3,4.25\r"), expected);
  EXPECT_EQ(table("\n \n1.5,2\n,\n\t\n-3,4.25\n\n"), expected);
}

TEST(Csv, FindsTheDelimiter) {
  EXPECT_EQ(table("1.5\t2\n-3\t4.25\n"), expected);
  EXPECT_EQ(table("1.5;2\n-3;4.25\n"), expected);
  EXPECT_EQ(table("1,5;2\n-3;4,25\n"), expected);
  EXPECT_EQ(table("1,5\t2\n-3\t4,25\n"), expected);
  EXPECT_EQ(table("a;b;c;d\n1.5,2\n-3,4.25\n"), expected);
  EXPECT_EQ(table("Sales, 2024\n1,5;2\n-3;4,25\n"), expected);
  EXPECT_EQ(table("1,5;2,5\n"), "float32 [1, 2]: 1.5 2.5");
  EXPECT_EQ(table("1,5\n2,5\n"), "float32 [2, 2]: 1.0 5.0 2.0 5.0");
  EXPECT_EQ(table("sep=;\n1,5\n"), "float32 [1, 1]: 1.5");
  EXPECT_EQ(table("1,5;\n2,5;\n"), "float32 [2, 1]: 1.5 2.5");
}

TEST(Csv, FindsTheDelimiterBelowALongPreamble) {
  std::string preamble;
  for (int line = 0; line < 1000; ++line)
    preamble += "note\n";
  EXPECT_EQ(table(preamble + "1,5;2\n-3;4,25\n"), expected);
}

TEST(Csv, SkipsTitlesAndHeaders) {
  EXPECT_EQ(table("Report 7\n2024-01-31\n\nx1,x2\nkg,%\n1.5,2\n-3,4.25\n"), expected);
  EXPECT_EQ(table("\"a, \"\"b\"\"\n3\",c\n1.5,2\n-3,4.25\n"), expected);
  EXPECT_EQ(table("\"Iris\" data, 5\" pots\n1.5,2\n-3,4.25\n"), expected);
}

TEST(Csv, TakesQuotedAndPaddedCells) {
  EXPECT_EQ(table("\"1.5\", \" 2\" \n\u00A0\u22123 ,\t4.25\t\n"), expected);
  EXPECT_EQ(table("1\t,2\n"), "float32 [1, 2]: 1.0 2.0");
  EXPECT_EQ(table("1.5,2,\n-3,4.25,,\n"), expected);
}

TEST(Csv, TakesWordsInAnyCase) {
  EXPECT_EQ(table("NaN,-INF,Infinity,TRUE,false"), "float32 [1, 5]: nan -inf inf 1.0 0.0");
}

TEST(Csv, NamesTheLineOfABadCell) {
  EXPECT_PRED2(isErrorWith, table("x,y\r\n\r\n1,2\r\n3,N/A\r\n"), "line 4, column 3: 'N/A' is not");
  EXPECT_PRED2(isErrorWith, table("1,2\nx,y\n"), "line 2, column 1: 'x' is not a number");
  EXPECT_PRED2(isErrorWith, table("1,2\n3,\n"), "line 2, column 3: this cell is empty");
  EXPECT_PRED2(isErrorWith, table(",2\n3,4\n"), "line 1, column 1: this cell is empty");
  EXPECT_PRED2(isErrorWith, table("x,y\n1,\n"), "line 2, column 3: this cell is empty");
  EXPECT_PRED2(isErrorWith, table("1,\n", 2), "line 1, column 3: this cell is empty");
  EXPECT_PRED2(isErrorWith, table("1,2\n3,1e50\n"), "line 2, column 3: 1e50 does not fit");
  EXPECT_PRED2(isErrorWith, table("Sales,2024\n1,2\n"), "is data, not a title or a header");
}

TEST(Csv, TellsAnEmptyCellFromABlankLine) {
  EXPECT_PRED2(isErrorWith, table("y\n1\n\"\"\n2\n"), "line 3, column 2: this cell is empty");
  EXPECT_EQ(table("title\n\"\"\ny\n1\n\n2\n"), "float32 [2, 1]: 1.0 2.0");
  EXPECT_EQ(table("1.5,2\n\"\"\n-3,4.25\n"), expected);
}

TEST(Csv, RefusesRaggedRows) {
  EXPECT_PRED2(isErrorWith, table("x\n1,2\n3\n"),
               "line 3, column 1: this row has 1 value, but the first row of numbers, on line 2");
  EXPECT_PRED2(isErrorWith, table("1,2\n3,4,5\n"), "this row has 3 values");
}

TEST(Csv, RefusesAnUnclosedQuote) {
  EXPECT_PRED2(isErrorWith, table("\"title\n1,2\n"), "line 1, column 1: this quote is not closed");
  EXPECT_PRED2(isErrorWith, table("\"title\n\"1\"\n\"2\"\n"), "line 1, column 1: this quote");
}

TEST(Csv, NeedsARowOfNumbers) {
  EXPECT_EQ(table("x,y\n\n"), "error: the file has no row of numbers");
}

TEST(Csv, DoesNotTakeBadlyWrittenNumbersForAHeader) {
  EXPECT_PRED2(isErrorWith, table("\"1,234\"\n5\n"), "line 1, column 2: '1,234' is not a number");
  EXPECT_PRED2(isErrorWith, table("x\n\uFF11\n2\n"), "line 2, column 1");
  EXPECT_PRED2(isErrorWith, table("x\nN/A\n2\n"), "line 2, column 1: 'N/A' is not a number");
  EXPECT_PRED2(isErrorWith, table("x\n#DIV/0!\n2\n"), "write nan for a missing value");
  EXPECT_PRED2(isErrorWith, table("1e0 -2e0\n3e0 4e0\n"), "separate them by commas");
}

TEST(Csv, TakesNumbersWithUnitsOnlyAsAHeader) {
  EXPECT_EQ(table("25%,75%\n1.5,2\n-3,4.25\n"), expected);
  EXPECT_PRED2(isErrorWith, table("a,b\n$1,50%\n$2,30%\n"), "line 2, column 1: '$1' is not");
}

TEST(Csv, DoesNotGuessAtThousands) {
  EXPECT_PRED2(isErrorWith, table("1,234\t5\n"), "could be a fraction or thousands");
  EXPECT_PRED2(isErrorWith, table("1,5;2\n1.234;5\n"), "line 2, column 1: '1.234' could be");
  EXPECT_PRED2(isErrorWith, table("1.5;1,234\n"), "'1,234' could be");
  EXPECT_EQ(table("1,125;5\n"), "float32 [1, 2]: 1.125 5.0");
  EXPECT_EQ(table("1,125\t0,125\n"), "float32 [1, 2]: 1.125 0.125");
}

} // namespace
} // namespace ingot::test
