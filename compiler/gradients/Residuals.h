// Brings the values of a forward loop or branch to the backward one that uses them.
#pragma once

#include "compiler/gradients/OpOrder.h"

namespace ingot {

/// A loop's body or a branch's side, and the block that computes its gradient.
struct Mirror {
  mlir::Block *forward;
  mlir::Block *backward;
};

/// Replaces each use of a forward block's value in its backward block: by computing it again where
/// that is cheap, and otherwise by saving it. Inner mirrors must come first. This erases ops, and
/// replaces the forward loops and branches with ones that have more results.
void passResiduals(llvm::ArrayRef<Mirror> mirrors, OpOrder &order);

} // namespace ingot
