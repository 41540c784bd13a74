// Makes a forward loop or branch hand out values from its inside. It is extended and never run
// twice, since it may have effects.
#pragma once

#include "compiler/gradients/OpOrder.h"
#include "dialects/ingot/ControlFlow.h"

namespace ingot {

struct Tapes {
  /// A list for each value, with a slot for each round.
  Values lists;
  /// The slot of the loop's first round.
  Dim start;
};

/// Tapes `values` of a loop's body. `nest` has that block last, and before it those around it,
/// whose ops are all replaced with ones that have more results. The tapes are results of the
/// outermost, and all runs of the loop append to them, so nesting costs no lists of lists.
Tapes saveRounds(llvm::ArrayRef<mlir::Block *> nest, mlir::ValueRange values, OpOrder &order);

mlir::Value readTape(TensorBuilder &b, mlir::Value list, const Dim &slot, mlir::Type type,
                     mlir::ValueRange sizes);

/// Replaces a branch with one that has a further result for each of `values` of one side, and
/// returns those. They are undefined if the other side ran.
Values saveSide(mlir::Block *side, mlir::ValueRange values, OpOrder &order);

} // namespace ingot
