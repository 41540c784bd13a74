// Loads and checked stores of one element: the rules that text and arrays are both converted by.
#pragma once

#include "compiler/data/ElementType.h"

#include "llvm/Support/Error.h"

namespace ingot {

/// Wide enough for both int64 and uint64.
using WideInteger = __int128;

/// Whether a type took a value, and if not, why not.
enum class Fit { Fits, NotInteger, OutOfRange, Inexact };

/// `type` must be an integer type or bool.
WideInteger loadInteger(ElementType type, const char *element);

/// `type` must be a float type.
double loadFloat(ElementType type, const char *element);

/// Stores the value if `type` holds it exactly.
Fit storeInteger(WideInteger value, ElementType type, char *element);

/// Stores the nearest value of a float type, or the same value of another type.
Fit storeFloat(double value, ElementType type, char *element);

/// Explains why the number written as `text` did not fit.
llvm::Error explainMisfit(Fit fit, llvm::StringRef text, ElementType type);

} // namespace ingot
