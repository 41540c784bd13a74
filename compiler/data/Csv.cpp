// Finds a table's delimiter and its first row of numbers, and refuses whatever could be misread.
#include "compiler/data/Csv.h"

#include "compiler/data/CsvRows.h"
#include "compiler/data/Error.h"
#include "compiler/data/Number.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace ingot {
namespace {

constexpr llvm::StringLiteral typographicMinus = "\u2212";

/// A cell's text as `isNumber` would have it.
llvm::SmallString<32> respell(StringRef cell, char delimiter) {
  llvm::SmallString<32> number;
  if (cell.consume_front(typographicMinus))
    number += '-';
  number += cell;
  size_t comma = delimiter == ',' ? StringRef::npos : number.find(',');
  if (comma > 0 && comma < number.size() - 1 && llvm::isDigit(number[comma - 1]) &&
      llvm::isDigit(number[comma + 1]))
    number[comma] = '.';
  return number;
}

int64_t countNumbers(const CsvRow &row, char delimiter) {
  return llvm::count_if(row, [&](CsvCell cell) { return isNumber(respell(cell.text, delimiter)); });
}

/// How many numbers a delimiter cuts out of the first rows that have digits.
int64_t scoreDelimiter(StringRef text, char delimiter) {
  auto hasDigit = [](CsvCell cell) { return llvm::any_of(cell.text, llvm::isDigit); };
  CsvRows rows(text, delimiter);
  CsvRow row;
  int64_t score = 0;
  for (int rowsLeft = 200; rowsLeft > 0 && rows.next(row);) {
    rowsLeft -= llvm::any_of(row, hasDigit) ? 1 : 0;
    score += row.size() > 1 ? countNumbers(row, delimiter) : 0;
  }
  return score;
}

/// A tie goes against the comma, since "1,5;2,5" is two numbers either way.
char detectDelimiter(StringRef text) {
  char best = ',';
  int64_t bestScore = 0;
  for (char delimiter : {';', '\t', ','}) {
    if (int64_t score = scoreDelimiter(text, delimiter); score > bestScore) {
      best = delimiter;
      bestScore = score;
    }
  }
  return best;
}

/// Whether a cell is digits dressed up for display, such as "1,234.5", "$3", "(2)" or "50%".
bool isFormattedNumber(StringRef cell) {
  std::string plain = cell.str();
  for (StringRef mark : {"$", "€", "£", "¥", "%", "(", ")", "'", ",", ".", " ", "\u00A0", "\u202F"})
    for (size_t at = plain.find(mark); at != std::string::npos; at = plain.find(mark, at))
      plain.erase(at, mark.size());
  return llvm::any_of(plain, llvm::isDigit) && isNumber(plain);
}

bool isSpaceSeparated(StringRef cell) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(cell, words, " ");
  return words.size() > 1 && llvm::all_of(words, isNumber);
}

/// Whether a number such as "1,234" or "1.234" could be thousands as well as a fraction.
bool couldBeThousands(StringRef number, size_t mark) {
  StringRef whole = number.take_front(mark).ltrim("+-");
  StringRef fraction = number.drop_front(mark + 1);
  return !whole.empty() && whole.size() <= 3 && whole.front() != '0' && fraction.size() == 3 &&
         llvm::all_of(fraction, llvm::isDigit);
}

/// What a table shows of the way in which it uses the point, or the comma.
struct MarkUse {
  bool isCertainlyDecimal = false;
  std::optional<StringRef> first;

  void note(StringRef number, char mark) {
    size_t position = number.find(mark);
    if (position == StringRef::npos)
      return;
    first = first.value_or(number);
    isCertainlyDecimal = isCertainlyDecimal || !couldBeThousands(number, position);
  }

  bool isDoubtful() const { return first && !isCertainlyDecimal; }
};

class CsvParser {
public:
  CsvParser(StringRef text, ElementType type)
      : text(text), delimiter(detectDelimiter(text)), rows(text, delimiter), table{type, {0, 0}} {}

  llvm::Expected<Array> parse(int64_t columnCount) {
    if (llvm::Error error = skipHeaders())
      return error;
    firstCell = row.front().text;
    table.shape[1] = std::max(filledWidth(), std::min<int64_t>(columnCount, std::ssize(row)));
    do {
      if (llvm::Error error = appendRow())
        return error;
    } while (rows.next(row));
    if (llvm::Error error = checkDecimalMarks())
      return error;
    return std::move(table);
  }

private:
  /// Leaves the first row of data in `row`.
  llvm::Error skipHeaders() {
    while (rows.next(row)) {
      if (const CsvCell *cell = llvm::find_if(row, [](CsvCell cell) { return cell.isUnclosed; });
          cell != row.end())
        return explainCell(*cell);
      // To take a row of badly written numbers for a header would lose data in silence.
      auto isBadNumber = [](CsvCell cell) {
        return cell.text.empty() || isFormattedNumber(cell.text) || isSpaceSeparated(cell.text);
      };
      if (countNumbers(row, delimiter) > 0 || llvm::all_of(row, isBadNumber))
        return llvm::Error::success();
    }
    return makeError("the file has no row of numbers");
  }

  int64_t filledWidth() const {
    int64_t width = std::ssize(row);
    while (row[width - 1].text.empty())
      --width;
    return width;
  }

  llvm::Error appendRow() {
    const int64_t width = table.shape[1];
    for (CsvCell cell : llvm::ArrayRef(row).take_front(width))
      if (llvm::Error error = appendCell(cell))
        return error;
    if (std::ssize(row) < width || filledWidth() > width)
      return errorAt(row.front().text,
                     llvm::formatv("this row has {0}, but the first row of numbers, on line {1}, "
                                   "has {2}",
                                   countOf(filledWidth(), "value"), positionOf(firstCell).line,
                                   width));
    ++table.shape[0];
    return llvm::Error::success();
  }

  llvm::Error appendCell(CsvCell cell) {
    llvm::SmallString<32> number = respell(cell.text, delimiter);
    const int64_t size = sizeOf(table.type);
    table.bytes.resize_for_overwrite(table.bytes.size() + size);
    if (llvm::Error error = parseFedNumber(number, table.type, table.bytes.end() - size)) {
      std::string cause = llvm::toString(std::move(error));
      return isNumber(number) ? errorAt(cell.text, cause) : explainCell(cell);
    }
    if (delimiter != ',') {
      points.note(cell.text, '.');
      commas.note(cell.text, ',');
    }
    return llvm::Error::success();
  }

  /// Semicolons vouch for decimal commas, and points are usual, unless the other mark is there too.
  llvm::Error checkDecimalMarks() const {
    std::optional<StringRef> doubtful;
    if (points.isDoubtful() && commas.first)
      doubtful = points.first;
    else if (commas.isDoubtful() && (points.first || delimiter == '\t'))
      doubtful = commas.first;
    if (!doubtful)
      return llvm::Error::success();
    return errorAt(*doubtful, quote(*doubtful) + " could be a fraction or thousands; write decimal "
                                                 "points, and no thousands separators");
  }

  llvm::Error explainCell(CsvCell cell) const {
    if (cell.isUnclosed)
      return errorAt(cell.text, "this quote is not closed");
    if (cell.text.empty())
      return errorAt(cell.text, "this cell is empty; write nan for a missing value");
    StringRef hint;
    if (isSpaceSeparated(cell.text))
      hint = "; separate columns by commas, tabs or semicolons, and keep spaces out of numbers";
    else if (isFormattedNumber(cell.text))
      hint = "; write it with a decimal point, and without units or thousands separators";
    else if (table.shape[0] == 0)
      hint = "; a row with a number in it is data, not a title or a header";
    return errorAt(cell.text, quote(cell.text) + " is not a number" + hint);
  }

  TextPosition positionOf(StringRef cell) const {
    return positionAfter(text.take_front(cell.data() - text.data()));
  }

  llvm::Error errorAt(StringRef cell, const llvm::Twine &cause) const {
    return llvm::make_error<TextError>(positionOf(cell), cause);
  }

  StringRef text;
  char delimiter;
  CsvRows rows;
  CsvRow row;
  StringRef firstCell;
  MarkUse points;
  MarkUse commas;
  Array table;
};

} // namespace

llvm::Expected<Array> parseCsv(StringRef text, ElementType type, int64_t columnCount) {
  return CsvParser(text, type).parse(columnCount);
}

} // namespace ingot
