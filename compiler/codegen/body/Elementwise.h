// The meaning of the `ingot` dialect's elementwise ops on every target, for scalars and vectors
// alike.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"

namespace ingot {

/// How an element is held while it is worked on: integers have no sign, and 16-bit floats are
/// `f32`.
mlir::Type getRegisterType(mlir::Type element);
/// How it is held in a buffer.
mlir::Type getMemoryType(mlir::Type element);

mlir::Value fromMemory(CodeBuilder &b, mlir::Value stored, mlir::Type element);
mlir::Value toMemory(CodeBuilder &b, mlir::Value value, mlir::Type element);

mlir::Value emitConstant(CodeBuilder &b, mlir::TypedAttr value);
mlir::Value resizeInteger(CodeBuilder &b, mlir::Value x, bool zeroExtend, mlir::Type to);

/// The result is a scalar if all of `inputs` are.
mlir::Value emitElementwise(CodeBuilder &b, mlir::Operation *op, mlir::ValueRange inputs);

// These take values of the same width.
mlir::Value emitCompare(CodeBuilder &b, Predicate predicate, mlir::Value lhs, mlir::Value rhs,
                        mlir::Type element);
mlir::Value emitCombine(CodeBuilder &b, Combiner combiner, mlir::Value lhs, mlir::Value rhs,
                        mlir::Type element);

/// Roughly, the instructions that `op` takes for one vector.
int64_t estimateCost(mlir::Operation *op);

} // namespace ingot
