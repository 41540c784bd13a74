// RFC 4180, loosened for padding and any line ends.
#include "compiler/data/CsvRows.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace ingot {
namespace {

/// Beside spaces: the no-break space, the zero-width space, the byte order mark of a file that was
/// appended to another, and the end-of-file mark of DOS.
constexpr llvm::StringLiteral paddings[] = {" ", "\t", "\u00A0", "\u200B", "\uFEFF", "\x1A"};

bool isVisibleAscii(char character) { return character != ' ' && llvm::isPrint(character); }

StringRef trimPadding(StringRef text) {
  auto takeFront = [&](StringRef padding) { return text.consume_front(padding); };
  auto takeBack = [&](StringRef padding) { return text.consume_back(padding); };
  while (!text.empty() && !isVisibleAscii(text.front()) && llvm::any_of(paddings, takeFront))
    continue;
  while (!text.empty() && !isVisibleAscii(text.back()) && llvm::any_of(paddings, takeBack))
    continue;
  return text;
}

/// `text` follows an opening quote. Two quotes stand for one, and close nothing.
size_t findClosingQuote(StringRef text) {
  size_t position = text.find('"');
  while (position != StringRef::npos && text.substr(position + 1).starts_with("\""))
    position = text.find('"', position + 2);
  return position;
}

} // namespace

bool CsvRows::next(CsvRow &row) {
  while (!rest.empty()) {
    bool startsWithQuote = rest.starts_with("\"");
    row.clear();
    do
      row.push_back(takeCell());
    while (rest.consume_front(StringRef(&delimiter, 1)));
    rest = rest.ltrim("\r\n");
    if (llvm::any_of(row, [](CsvCell cell) { return !cell.text.empty(); }))
      return true;
    if (startsWithQuote && row.size() == 1 && !loneEmptyCell)
      loneEmptyCell = row.front();
  }
  return false;
}

CsvCell CsvRows::takeCell() {
  StringRef bare = trimPadding(takeUpToCellEnd());
  if (!bare.starts_with("\""))
    return {bare};

  // Delimiters and line ends between the quotes belong to the cell.
  StringRef afterQuote(bare.data() + 1, rest.end() - bare.data() - 1);
  size_t length = findClosingQuote(afterQuote);
  if (length == StringRef::npos)
    return {bare, /*isUnclosed=*/true};
  rest = afterQuote.drop_front(length + 1);
  if (trimPadding(takeUpToCellEnd()).empty())
    return {trimPadding(afterQuote.take_front(length))};
  // A quote that closes in the middle of a later line was never meant to reach it.
  bool spansLines = afterQuote.take_front(length).find_first_of("\r\n") != StringRef::npos;
  return {StringRef(bare.begin(), rest.begin() - bare.begin()), /*isUnclosed=*/spansLines};
}

StringRef CsvRows::takeUpToCellEnd() {
  const char *end = llvm::find_if(rest, [&](char character) {
    return character == delimiter || character == '\n' || character == '\r';
  });
  StringRef cell = rest.take_front(end - rest.begin());
  rest = rest.drop_front(cell.size());
  return cell;
}

} // namespace ingot
