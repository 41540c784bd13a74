// The `ingot` dialect. IngotOps.td describes its ops.
#pragma once

#include "dialects/ingot/Dim.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/ingot/IngotDialect.h.inc"
#include "dialects/ingot/IngotEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/ingot/IngotTypes.h.inc"

namespace ingot {

inline constexpr llvm::StringLiteral deviceAttrName = "ingot.device";

/// `i1`, in the shape of `type` if it has one.
mlir::Type getBoolsLike(mlir::Type type);

/// The run-time sizes of the result of a `Sized` op.
mlir::OperandRange getResultSizes(mlir::Operation *op);

/// The operands of a `Sized` op that come before those sizes.
mlir::OperandRange getInputs(mlir::Operation *op);

/// The element that fills `value`, if it is a constant or a view of one; otherwise null.
mlir::TypedAttr getSplatValue(mlir::Value value);

/// The value that `tensor` has its size along `axis` from: itself, unless a loop carries it without
/// changing that size.
mlir::Value getSizeSource(mlir::Value tensor, int64_t axis);

namespace detail {
mlir::LogicalResult verifySized(mlir::Operation *op);
mlir::LogicalResult verifyElementwise(mlir::Operation *op);
} // namespace detail

/// The op has one result, whose run-time sizes are its last operands.
template <typename Op>
struct Sized : mlir::OpTrait::TraitBase<Op, Sized> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return detail::verifySized(op); }
};

/// Each element of the result depends on the inputs' elements at its position alone.
template <typename Op>
struct Elementwise : mlir::OpTrait::TraitBase<Op, Elementwise> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return detail::verifyElementwise(op);
  }
};

/// Each element of the result is an element of the first operand.
template <typename Op>
struct View : mlir::OpTrait::TraitBase<Op, View> {};

} // namespace ingot

#define GET_OP_CLASSES
#include "dialects/ingot/IngotOps.h.inc"
