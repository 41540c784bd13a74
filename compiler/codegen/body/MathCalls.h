// Calls to a library of C's math functions: libm on a CPU, and libdevice on a GPU.
#pragma once

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace ingot {

bool isTranscendental(mlir::Operation *op);

/// Replaces such an op, or a remainder of floats, with a call for each lane. Returns the function,
/// whose name is C's after `prefix`.
mlir::LLVM::LLVMFuncOp replaceWithMathCalls(mlir::Operation *op, mlir::SymbolTable &symbols,
                                            llvm::StringRef prefix = "");

} // namespace ingot
