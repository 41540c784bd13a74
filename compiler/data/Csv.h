// Tables of numbers as spreadsheets and scripts save them.
#pragma once

#include "compiler/data/Array.h"

#include "llvm/Support/Error.h"

namespace ingot {

/// Gives a matrix of the rows that follow any titles and headers. An error in a row is a TextError.
///
/// Empty cells at the end of a row are only stray delimiters, except among the first `columnCount`,
/// where they are missing values. If that count is negative, the header gives it.
llvm::Expected<Array> parseCsv(llvm::StringRef text, ElementType type, int64_t columnCount);

} // namespace ingot
