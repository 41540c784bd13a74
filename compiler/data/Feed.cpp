// Chooses a reader by the file's content, and fits what it reads to the feed.
#include "compiler/data/Feed.h"

#include "compiler/data/Convert.h"
#include "compiler/data/Csv.h"
#include "compiler/data/Error.h"
#include "compiler/data/Format.h"
#include "compiler/data/Idx.h"
#include "compiler/data/JsonArray.h"
#include "compiler/data/Npy.h"
#include "compiler/data/Number.h"
#include "compiler/text/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using llvm::StringRef;

namespace ingot {
namespace {

bool fits(llvm::ArrayRef<int64_t> shape, FeedType feed) {
  auto agrees = [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; };
  return std::equal(shape.begin(), shape.end(), feed.shape.begin(), feed.shape.end(), agrees);
}

llvm::Expected<Array> fitToFeed(llvm::Expected<Array> array, FeedType feed) {
  if (!array)
    return array;
  if (!fits(array->shape, feed))
    return makeError("the data has the shape {0}, but the feed takes {1}",
                     formatShape(array->shape), formatShape(feed.shape));
  return convert(std::move(*array), feed.type);
}

llvm::Expected<Array> parseTable(StringRef text, FeedType feed) {
  const size_t rank = feed.shape.size();
  llvm::Expected<Array> table = parseCsv(text, feed.type, rank == 2 ? feed.shape[1] : -1);
  if (!table)
    return table;
  const int64_t columnCount = table->shape[1];
  if (rank == 1 && columnCount == 1)
    table->shape.pop_back();
  if (fits(table->shape, feed))
    return table;
  bool mayBeDecimalCommas = columnCount == 2 && (rank == 1 || (rank == 2 && feed.shape[1] == 1));
  return makeError("the table has {0} of {1}, the shape {2}, but the feed takes {3}{4}",
                   counted(table->shape[0], "row"), counted(columnCount, "column"),
                   formatShape(table->shape), formatShape(feed.shape),
                   mayBeDecimalCommas ? "; in a single column, write decimals with a point" : "");
}

/// What follows the spaces and JSON comments with which `text` starts.
StringRef skipComments(StringRef text) {
  while (true) {
    text = text.ltrim();
    if (text.consume_front("//"))
      text = text.substr(text.find_first_of("\r\n"));
    else if (text.consume_front("/*"))
      text = text.split("*/").second;
    else
      return text;
  }
}

bool isJson(StringRef text, FeedType feed) {
  text = skipComments(text);
  if (text.starts_with("[")) {
    // A table may start with a header such as "[kg]".
    StringRef word = text.drop_front().take_while(llvm::isAlpha);
    return word.empty() || word == "null" || isNumber(word);
  }
  // One number is both JSON and a table, so the feed decides.
  return text.starts_with("{") || (feed.shape.empty() && isNumber(text.rtrim().trim('"')));
}

/// Spreadsheets often save headers in a code page of 8 bits. Any serves, since numbers are ASCII.
llvm::Expected<std::string> decodeAnyText(StringRef bytes) {
  const llvm::UTF8 *start = bytes.bytes_begin();
  if (llvm::hasUTF16ByteOrderMark({bytes.data(), bytes.size()}) ||
      llvm::isLegalUTF8String(&start, bytes.bytes_end()))
    return decodeText(bytes);
  bytes.consume_front("\xEF\xBB\xBF");
  std::string text;
  for (unsigned latin1 : bytes.bytes()) {
    char buffer[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
    char *end = buffer;
    llvm::ConvertCodePointToUTF8(latin1, end);
    text.append(buffer, end);
  }
  return text;
}

llvm::Expected<std::string> takeText(Input &input) {
  llvm::Expected<Bytes> bytes = input.takeRest();
  if (!bytes)
    return bytes.takeError();
  return decodeAnyText({bytes->data(), bytes->size()});
}

/// Only here is the text still at hand.
llvm::Expected<Array> showLineOfError(llvm::Expected<Array> array, StringRef text) {
  if (array)
    return array;
  return llvm::handleErrors(array.takeError(), [&](std::unique_ptr<TextError> error) {
    llvm::raw_string_ostream out(error->cause);
    printSourceLine(text, error->position, out << '\n');
    return llvm::Error(std::move(error));
  });
}

llvm::Expected<Array> readText(Input &input, FeedType feed) {
  llvm::Expected<std::string> text = takeText(input);
  if (!text)
    return text.takeError();
  if (isJson(*text, feed))
    return parseFeedLiteral(*text, feed);
  return showLineOfError(parseTable(*text, feed), *text);
}

} // namespace

llvm::Expected<Array> readFeedFile(StringRef path, FeedType feed) {
  llvm::Expected<Input> input = Input::open(path);
  if (!input)
    return input.takeError();
  llvm::Expected<FileKind> kind = identify(*input);
  if (kind && kind->format == Format::Gzip) {
    *input = Input(gunzip(std::make_unique<Input>(std::move(*input))));
    kind = identify(*input);
  }
  if (!kind)
    return kind.takeError();

  switch (kind->format) {
  case Format::Npy:
    return fitToFeed(readNpy(*input), feed);
  case Format::Idx:
    return fitToFeed(readIdx(*input), feed);
  case Format::Text:
    return readText(*input, feed);
  case Format::Gzip:
    return makeError("the file is gzipped twice; unpack it once");
  default:
    return makeError("this is {0}; a feed comes from a .npy, IDX, CSV or JSON file, gzipped or not",
                     kind->description);
  }
}

llvm::Expected<Array> parseFeedLiteral(StringRef text, FeedType feed) {
  llvm::Expected<Array> array = showLineOfError(parseJsonArray(text, feed.type), text);
  // JSON cannot write the sizes within an empty list, so they are the feed's.
  if (array && array->bytes.empty())
    for (size_t axis = array->shape.size(); axis < feed.shape.size(); ++axis)
      array->shape.push_back(std::max<int64_t>(feed.shape[axis], 0));
  return fitToFeed(std::move(array), feed);
}

} // namespace ingot
