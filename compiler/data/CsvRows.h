// Splits delimited text into rows of cells, without judging what they hold.
#pragma once

#include "compiler/text/Text.h"

#include "llvm/ADT/SmallVector.h"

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

private:
  CsvCell takeCell();
  llvm::StringRef takeUpToCellEnd();

  llvm::StringRef rest;
  char delimiter;
};

} // namespace ingot
