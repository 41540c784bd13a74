// Feeds from every format.
#include "compiler/data/Feed.h"
#include "compiler/data/Npy.h"
#include "test/data/Samples.h"

using namespace std::string_literals;

namespace ingot::test {
namespace {

using enum ElementType;

std::string feed(const std::string &content, const Dimensions &shape, ElementType type = Int32) {
  return show(readFeedFile(TemporaryFile(content).path(), {type, shape}));
}

const std::string idx = "\0\0\x08\2\0\0\0\2\0\0\0\2\1\2\3\4"s;
constexpr char square[] = "int32 [2, 2]: 1 2 3 4";

TEST(Feed, TellsFormatsApartByContent) {
  for (const std::string &content :
       {idx, npy("|u1", "(2, 2)", "\1\2\3\4"), "1,2\n3,4"s, " [[1, 2], [3, 4]]"s,
        "// rows\n[[1, 2], [3, 4]]"s, "[m],[s]\n1,2\n3,4"s, "\xEF\xBB\xBF[[1,2],[3,4]]"s,
        "Temp\xE9rature,b\n1,2\n3,4"s, "\xFF\xFE\x31\0\t\0\x32\0\n\0\x33\0\t\0\x34\0"s}) {
    EXPECT_EQ(feed(content, {-1, 2}), square);
    EXPECT_EQ(feed(gzip(content), {-1, 2}), square);
  }
}

TEST(Feed, NamesWhatItCannotRead) {
  EXPECT_PRED2(isErrorWith, feed("", {}), "the file is empty");
  EXPECT_PRED2(isErrorWith, feed("\x89PNG\r\n", {}), "this is a PNG image");
  EXPECT_PRED2(isErrorWith, feed("1\0,\0\x32\0"s, {}), "without a byte order mark");
  EXPECT_PRED2(isErrorWith, feed(gzip(gzip(idx)), {}), "gzipped twice");
  EXPECT_PRED2(isErrorWith, feed("version https://git-lfs/spec/v1\noid sha256:0\nsize 9\n", {}),
               "Git LFS pointer");
  EXPECT_PRED2(isErrorWith, show(readFeedFile("no/such/file", {Int32})), "No such file");
  EXPECT_PRED2(isErrorWith, show(readFeedFile(".", {Int32})), "folder");
}

TEST(Feed, IsNeverReshapedButForOneColumn) {
  EXPECT_EQ(feed("y\n1\n2\n", {-1}), "int32 [2]: 1 2");
  EXPECT_EQ(feed("y\n1\n2\n", {-1, 1}), "int32 [2, 1]: 1 2");
  EXPECT_PRED2(isErrorWith, feed("1,2,3\n", {-1}), "1 row of 3 columns");
  EXPECT_PRED2(isErrorWith, feed("[[1], [2]]", {-1}), "the shape [2, 1], but the feed takes [?]");
  EXPECT_PRED2(isErrorWith, feed(idx, {-1, 4}), "the shape [2, 2], but the feed takes [?, 4]");
}

TEST(Feed, OneNumberIsAScalarOrATable) {
  EXPECT_EQ(feed("7\n", {}), "int32 []: 7");
  EXPECT_EQ(feed("7\n", {-1}), "int32 [1]: 7");
}

TEST(Json, TakesNonFiniteFloatsAndEmptyLists) {
  EXPECT_EQ(feed(R"(["nan", "-inf", Infinity, true])", {4}, Float32),
            "float32 [4]: nan -inf inf 1.0");
  EXPECT_EQ(feed("[]", {-1, 3}), "int32 [0, 3]:");
  EXPECT_EQ(feed("[[], []]", {2, -1}), "int32 [2, 0]:");
}

TEST(Json, NamesThePlaceOfAMistake) {
  EXPECT_PRED2(isErrorWith, feed("[[1, 2],\n [3]]", {2, 2}),
               "line 2, column 2: expected a list of 2");
  EXPECT_PRED2(isErrorWith, feed("[1, [2]]", {2}), "column 5: expected a number");
  EXPECT_PRED2(isErrorWith, feed("[1, null]", {2}), "column 5: expected a number, but found null");
  EXPECT_PRED2(isErrorWith, feed("[1, \"2\"]", {2}), "column 5: expected a number");
  EXPECT_PRED2(isErrorWith, feed("[1, 2.5]", {2}), "column 5: 2.5 is not an integer");
  EXPECT_PRED2(isErrorWith, feed("{\"x\": [1]}", {1}), "found an object");
  EXPECT_PRED2(isErrorWith, feed("[\n1,\n2,\n", {-1}), "line ");
  EXPECT_PRED2(isErrorWith, feed(std::string(100000, '['), {-1}), "line 1");
}

TEST(Idx, IsBigEndian) {
  EXPECT_EQ(feed("\0\0\x0B\1\0\0\0\2\1\0\xFF\xFE"s, {-1}), "int32 [2]: 256 -2");
  EXPECT_EQ(feed("\0\0\x0D\1\0\0\0\1\x3F\xC0\0\0"s, {-1}, Float32), "float32 [1]: 1.5");
}

TEST(Idx, DoesNotBelieveAnAbsurdHeader) {
  EXPECT_PRED2(isErrorWith, feed("\0\0\x08\2\x7F\0\0\0\x7F\0\0\0abc"s, {-1, -1}),
               "only 3 are there");
  EXPECT_PRED2(isErrorWith, feed("\0\0\x08\3"s + std::string(12, '\xFF'), {}), "impossibly large");
  EXPECT_PRED2(isErrorWith, feed(idx + "\5", {2, 2}), "the file goes on after");
}

TEST(Npy, ReadsEveryVersionAndOrder) {
  for (char version : {1, 2, 3})
    EXPECT_EQ(feed(npyWithHeader(R"({"shape":(2L,2L),"fortran_order":False,"descr":">i2"})",
                                 "\0\1\0\2\0\3\0\4"s, version),
                   {2, 2}),
              square);
  EXPECT_EQ(feed(npyWithHeader("{'descr': '<i2', 'fortran_order': True, 'shape': (2, 1, 3)}",
                               bytesOf<int16_t>({1, 4, 2, 5, 3, 6})),
                 {2, 1, 3}),
            "int32 [2, 1, 3]: 1 2 3 4 5 6");
  EXPECT_EQ(feed(npy("<f8", "()", bytesOf({7.0})), {}), "int32 []: 7");
  EXPECT_EQ(feed(npy("|b1", "(2,)", "\0\xFF"s), {2}), "int32 [2]: 0 1");
}

TEST(Npy, RefusesWhatIsNotNumbers) {
  EXPECT_PRED2(isErrorWith, feed(npy("|O", "(1,)", "\x80\4"), {1}), "pickled");
  EXPECT_PRED2(isErrorWith, feed(npy("<U3", "(1,)", ""), {1}), "strings");
  EXPECT_PRED2(isErrorWith, feed(npy("<c8", "(1,)", ""), {1}), "'<c8' is not supported");
  EXPECT_PRED2(isErrorWith, feed(npyWithHeader("{'descr': [('a', '<i4')]}", ""), {1}), "fields");
  EXPECT_PRED2(isErrorWith, feed(npy("<i4", "(-1,)", ""), {1}), "header is damaged");
  EXPECT_PRED2(isErrorWith, feed(npyWithHeader("{}", ""), {1}), "header is damaged");
  EXPECT_PRED2(isErrorWith, feed(npyWithHeader("{}", "", 4), {1}), "version 4");
}

TEST(Npy, ReadsWhatItWrites) {
  auto written = [](ElementType type, const Dimensions &shape, const std::string &bytes) {
    std::string file;
    llvm::raw_string_ostream out(file);
    writeNpy({type, shape, {bytes.data(), bytes.size()}}, out);
    return file;
  };
  std::string file = written(Int16, {2, 2}, bytesOf<int16_t>({1, 2, 3, 4}));
  EXPECT_EQ(file.size() % 64, 8U);
  EXPECT_EQ(feed(file, {2, 2}), square);
  EXPECT_EQ(feed(written(BFloat16, {}, "\xC0\x3F"), {}, Float32), "float32 []: 1.5");
}

TEST(Gzip, JoinsMembers) {
  std::string members = gzip(idx.substr(0, 5)) + gzip("") + gzip(idx.substr(5)) + "\0\0\0"s;
  EXPECT_EQ(feed(members, {2, 2}), square);
  EXPECT_PRED2(isErrorWith, feed(gzip(idx) + "junk", {2, 2}), "damaged");
}

TEST(Gzip, ChecksTheChecksumOfALargeFile) {
  std::string file = gzip(npy("|u1", "(3000000,)", std::string(3'000'000, '\1')));
  EXPECT_EQ(llvm::cantFail(readFeedFile(TemporaryFile(file).path(), {UInt8, -1})).bytes.back(), 1);
  file[file.size() - 8] ^= 1;
  EXPECT_PRED2(isErrorWith, feed(file, {-1}), "the gzip data is damaged");
}

TEST(Feed, RefusesEveryTruncation) {
  for (const std::string &content :
       {idx, gzip(idx), gzip("1,2\n3,4"), npy("|u1", "(2, 2)", "1234")})
    for (size_t size = 0; size < content.size(); ++size)
      EXPECT_PRED2(isErrorWith, feed(content.substr(0, size), {-1, 2}), "") << size;
}

} // namespace
} // namespace ingot::test
