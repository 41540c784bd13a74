// Attributes that let an op be planned better. An op that loses one still means the same.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace ingot {

/// On a scatter: all indices are inside the axis, and those that differ along their own first axis
/// are different.
inline constexpr llvm::StringLiteral separatePartsAttrName = "ingot.separate_parts";

/// On a scatter: all indices are different. Unless the library is for a GPU, where they may have
/// gaps, they are also inside the axis.
inline constexpr llvm::StringLiteral distinctIndicesAttrName = "ingot.distinct_indices";

/// On a call of `unique` for the rows of a table: the distinct ones may come in any order, and with
/// any number of -1 among them.
inline constexpr llvm::StringLiteral allowsGapsAttrName = "ingot.allows_gaps";

} // namespace ingot
