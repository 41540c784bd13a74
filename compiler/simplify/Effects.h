// What ops do besides making their results, which decides how far they can move.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include "llvm/ADT/SetVector.h"

namespace ingot {

using Variables = llvm::SetVector<mlir::StringAttr>;

/// The variables that `op`, or any op inside it, assigns.
Variables findAssignedVariables(mlir::Operation *op);

/// Whether `predicate` holds for `op` or for any op inside it.
bool anyInside(mlir::Operation *op, llvm::function_ref<bool(mlir::Operation *)> predicate);

// These two look at `op` alone, and not at the ops inside it.
bool changesState(mlir::Operation *op);
inline bool mayFail(mlir::Operation *op) { return isa<CheckOp, ExternOp>(op); }

/// If `op` checks that a variable is initialized, the test just before it that serves only that.
IsInitializedOp getCheckedVariable(mlir::Operation *op);

/// Whether the result is there to be filled in place. Two users of one would have to copy it.
inline bool isFreshStorage(mlir::Operation *op) { return isa<UndefinedOp, EmptyListOp>(op); }

/// A size, a condition or a tensor of rank 0: what the host keeps in a register.
bool isScalar(mlir::Type type);

/// Whether `op` is a constant or works on registers alone, and so may run where it would not have.
bool isScalarWork(mlir::Operation *op);

} // namespace ingot
