// What a reduction means: how it starts, takes a term, and joins the work of lanes or threads. Back
// ends choose the loops around that.
#pragma once

#include "compiler/codegen/body/BodyEmitter.h"

namespace ingot {

/// The extents of a reduction's loops at a point of its kernel.
Shape getReducedExtents(CodeBuilder &b, plan::ReduceOp reduce, llvm::ArrayRef<Dim> point);

/// The state of a reduction is a list of values: one for each result, and after that of a result
/// that is a position, the position.
class Accumulator {
public:
  /// For the reduction at `point` of its kernel.
  Accumulator(CodeBuilder &b, plan::ReduceOp reduce, llvm::ArrayRef<Dim> point);

  /// Of the reduction's loops, of which there is at least one.
  llvm::ArrayRef<Dim> getExtents() const { return extents; }

  Values getInitialState(int64_t lanes);
  /// Takes the terms that `body` has emitted. Each lane must meet its terms in their order.
  Values accumulate(BodyEmitter &body, mlir::ValueRange state);
  Values merge(mlir::ValueRange lhs, mlir::ValueRange rhs);
  /// Merges the upper half of the lanes into the lower until one is left.
  Values mergeLanes(mlir::ValueRange state);
  /// Hands the results to the emitter of the kernel's own block.
  void defineResults(BodyEmitter &body, mlir::ValueRange state);

private:
  mlir::Type getPositionType(size_t result);
  mlir::Value beats(size_t result, mlir::Value lhs, mlir::Value rhs);

  CodeBuilder &b;
  plan::ReduceOp reduce;
  size_t outerLoops;
  Shape extents;
};

} // namespace ingot
