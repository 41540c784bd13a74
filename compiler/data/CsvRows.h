// Splits delimited text into rows of cells, without judging what they hold.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <utility>

namespace ingot {

struct CsvCell {
  /// Without quotes and padding. It points into the text, even when it is empty.
  llvm::StringRef text;
  /// Whether a quote opens it that nothing closes.
  bool isUnclosed = false;
};

using CsvRow = llvm::SmallVector<CsvCell, 16>;

class CsvRows {
public:
  CsvRows(llvm::StringRef text, char delimiter) : rest(text), delimiter(delimiter) {}

  /// Reads the next row that has something in a cell. Returns false at the end.
  bool next(CsvRow &row);

  /// The first row passed over since the last call that was just `""`. In a single column, that is
  /// how writers tell an empty cell from a blank line.
  std::optional<CsvCell> takeLoneEmptyCell() { return std::exchange(loneEmptyCell, std::nullopt); }

private:
  CsvCell takeCell();
  llvm::StringRef takeUpToCellEnd();

  llvm::StringRef rest;
  char delimiter;
  std::optional<CsvCell> loneEmptyCell;
};

} // namespace ingot
