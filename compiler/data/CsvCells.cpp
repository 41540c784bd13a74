// Telling what a cell was meant to be.
#include "compiler/data/CsvCells.h"

#include "compiler/data/Number.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace ingot {
namespace {

std::string without(StringRef text, std::initializer_list<StringRef> marks) {
  std::string kept;
  while (!text.empty()) {
    if (llvm::any_of(marks, [&](StringRef mark) { return text.consume_front(mark); }))
      continue;
    kept += text.front();
    text = text.drop_front();
  }
  return kept;
}

bool isNumberWithSeparators(StringRef cell) {
  std::string plain = without(cell, {",", ".", "'", "(", ")", " ", "\u00A0", "\u202F"});
  return llvm::any_of(plain, llvm::isDigit) && isNumber(plain);
}

bool isSeveralNumbers(StringRef cell) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(cell, words, " ");
  return words.size() > 1 && llvm::all_of(words, isNumber);
}

bool isFullWidthNumber(StringRef cell) {
  std::string rest = without(cell, {"０", "１", "２", "３", "４", "５", "６", "７", "８", "９"});
  return rest.size() < cell.size() && without(rest, {".", "．", "-", "－"}).empty();
}

} // namespace

llvm::SmallString<32> respellCell(StringRef cell, char delimiter) {
  llvm::SmallString<32> number;
  if (cell.consume_front("\u2212"))
    number += '-';
  number += cell;
  if (delimiter == ',')
    return number;
  for (size_t index = 1; index + 1 < number.size(); ++index)
    if (number[index] == ',' && llvm::isDigit(number[index - 1]) &&
        llvm::isDigit(number[index + 1]))
      number[index] = '.';
  return number;
}

bool isMiswrittenNumber(StringRef cell) {
  return isNumberWithSeparators(cell) || isSeveralNumbers(cell) || isFullWidthNumber(cell);
}

bool isNumberWithUnit(StringRef cell) {
  std::string bare = without(cell, {"$", "€", "£", "¥", "%"});
  return bare.size() < cell.size() && isNumberWithSeparators(bare);
}

bool isMissingValue(StringRef cell) {
  constexpr llvm::StringLiteral words[] = {"",     "NA",   "N/A",  "n/a", "#N/A",
                                           "<NA>", "null", "NULL", "None"};
  bool isFormulaError = cell.starts_with("#") && !cell.contains(' ') && cell.upper() == cell &&
                        (cell.ends_with("!") || cell.ends_with("?"));
  return isFormulaError || llvm::is_contained(words, cell);
}

} // namespace ingot
