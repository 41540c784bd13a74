// Shows users what became of their code.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Prints `module` with each value called after the user's name for it, or for the statement that
/// it is a part of. This replaces the module's locations.
void printWithNames(mlir::ModuleOp module, llvm::raw_ostream &out);

} // namespace ingot
