// The ways in which spreadsheets write numbers, and what they write in place of one.
#pragma once

#include "llvm/ADT/SmallString.h"

namespace ingot {

/// A cell's text as `isNumber` would have it, with a plain minus and a decimal point. A comma is a
/// decimal mark only between digits, and only if it is not the delimiter.
llvm::SmallString<32> respellCell(llvm::StringRef cell, char delimiter);

/// Such as "1,234.5", "1 000", "(2)", "1e0 2e0", or digits from outside ASCII.
bool isMiswrittenNumber(llvm::StringRef cell);

/// Such as "$3" or "50%".
bool isNumberWithUnit(llvm::StringRef cell);

/// Such as "NA", "null" or "#DIV/0!".
bool isMissingValue(llvm::StringRef cell);

} // namespace ingot
