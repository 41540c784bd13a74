// Nested JSON lists of numbers as an array.
#pragma once

#include "compiler/data/Array.h"

#include "llvm/Support/Error.h"

namespace ingot {

/// Takes numbers, true and false, and the strings "nan", "inf" and "-inf", as `parseFedNumber`
/// does. Fails with a TextError.
llvm::Expected<Array> parseJsonArray(llvm::StringRef text, ElementType type);

} // namespace ingot
