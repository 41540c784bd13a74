// Sizes that turn out to be constant only after the program is built.
#pragma once

#include "mlir/IR/Operation.h"

namespace ingot {

/// Moves the constants among the run-time sizes of a `Sized` op into its type, and into those of
/// its inputs. Its users keep the old type, through a new reshape after it, until it is their turn.
void makeSizesStatic(mlir::Operation *op);

} // namespace ingot
