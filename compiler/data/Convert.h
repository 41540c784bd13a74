// Conversion between element types that refuses to change what the data means.
#pragma once

#include "compiler/data/Array.h"

#include "llvm/Support/Error.h"

namespace ingot {

/// Floats are rounded to a float type. Overflow, a fraction as an integer, and an integer that
/// `type` cannot hold exactly are errors, which read like "element [2, 0]: 0.5 is not ...".
llvm::Expected<Array> convert(Array array, ElementType type);

} // namespace ingot
