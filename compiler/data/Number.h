// One element as text. Text goes straight to its type, so it is never rounded twice.
#pragma once

#include "compiler/data/ElementType.h"

#include "llvm/Support/Error.h"

#include <string>

namespace ingot {

/// Whether `text` is a decimal number ("-1", "+.5", "2.", "1E3"), or one of nan, inf, infinity
/// (each with an optional sign), true and false, in any letter case.
bool isNumber(llvm::StringRef text);

/// Writes the `sizeOf(type)` bytes of the number that `text` spells to `element`.
///
/// A float type takes the nearest value, and overflow is an error. An integer type takes only what
/// it holds exactly, however that is written ("2.0", "1e3"). So does bool, which holds 0 and 1.
/// True and false are 1 and 0 in every type. An error reads like "300 does not fit uint8, ...".
llvm::Error parseNumber(llvm::StringRef text, ElementType type, char *element);

/// The same for fed data, where a number without a point or an exponent is an integer, and so is
/// never rounded: float32 takes "16777217.0", but not "16777217".
llvm::Error parseFedNumber(llvm::StringRef text, ElementType type, char *element);

/// Short text that `parseNumber` reads back exactly: "true", "-3", "0.1", "2.0", "nan", "-inf".
std::string formatNumber(ElementType type, const char *element);

/// Exact, except for integers beyond 2^53.
double toDouble(ElementType type, const char *element);

} // namespace ingot
