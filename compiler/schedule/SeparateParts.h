// A promise about a scatter that lets more of it run at once.
#pragma once

#include "dialects/ingot/IngotOps.h"

namespace ingot {

/// All indices are inside the axis, and no two that differ in their own first axis are equal.
inline constexpr llvm::StringLiteral separatePartsAttrName = "plan.separate_parts";

inline bool hasSeparateParts(ScatterOp op) {
  return op->getDiscardableAttr(separatePartsAttrName) != nullptr;
}

} // namespace ingot
