// Finds a table's delimiter and its first row of numbers, and refuses whatever could be misread.
#include "compiler/data/Csv.h"

#include "compiler/data/CsvCells.h"
#include "compiler/data/CsvRows.h"
#include "compiler/data/Error.h"
#include "compiler/data/Number.h"
#include "compiler/text/Text.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace ingot {
namespace {

int64_t countNumbers(const CsvRow &row, char delimiter) {
  return llvm::count_if(row,
                        [&](CsvCell cell) { return isNumber(respellCell(cell.text, delimiter)); });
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
  if (text.starts_with("sep=;")) // Excel's way to say so.
    return ';';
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
    int64_t expectedWidth = columnCount < 0 ? headerWidth : columnCount;
    table.shape[1] = std::max(filledWidth(), std::min<int64_t>(expectedWidth, std::ssize(row)));
    do {
      if (llvm::Error error = appendRow())
        return error;
    } while (rows.next(row));
    if (std::optional<CsvCell> empty = rows.takeLoneEmptyCell(); empty && table.shape[1] == 1)
      return explainCell(*empty);
    if (llvm::Error error = checkDecimalMarks())
      return error;
    return std::move(table);
  }

private:
  /// Leaves the first row of data in `row`.
  llvm::Error skipHeaders() {
    std::optional<CsvCell> firstWithUnit;
    while (rows.next(row)) {
      for (CsvCell cell : row) {
        if (cell.isUnclosed)
          return explainCell(cell);
        if (!firstWithUnit && isNumberWithUnit(cell.text))
          firstWithUnit = cell;
      }
      if (isData())
        return llvm::Error::success();
      headerWidth = filledWidth();
      rows.takeLoneEmptyCell(); // Above a header it is only spacing.
    }
    return firstWithUnit ? explainCell(*firstWithUnit)
                         : makeError("the file has no row of numbers");
  }

  /// To take a row of miswritten or missing numbers for a header would lose data in silence.
  bool isData() const {
    auto standsForNumber = [](CsvCell cell) {
      return isMiswrittenNumber(cell.text) || isMissingValue(cell.text);
    };
    return countNumbers(row, delimiter) > 0 || llvm::all_of(row, standsForNumber);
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
                                   counted(filledWidth(), "value"), positionOf(firstCell).line,
                                   width));
    ++table.shape[0];
    return llvm::Error::success();
  }

  llvm::Error appendCell(CsvCell cell) {
    llvm::SmallString<32> number = respellCell(cell.text, delimiter);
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
    if (isMissingValue(cell.text))
      hint = "; write nan for a missing value";
    else if (isMiswrittenNumber(cell.text) || isNumberWithUnit(cell.text))
      hint = "; write numbers like -1234.5, and separate them by commas, tabs or semicolons";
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
  int64_t headerWidth = 0;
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
