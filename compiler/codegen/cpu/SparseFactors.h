// Finds the large matrix products of what a rectifier or dropout has thinned out, or of a gradient
// that has passed through one. How thin it is shows only at run time.
#pragma once

#include "dialects/plan/Contraction.h"

namespace ingot {

/// On a contraction with one loop each for rows, columns and depth: for each factor that is likely
/// to have many zeros, the kernel's loop that it moves with. It changes no meaning.
inline constexpr llvm::StringLiteral sparseFactorsAttrName = "plan.sparse_factors";

void markSparseFactors(mlir::func::FuncOp entry);

} // namespace ingot
