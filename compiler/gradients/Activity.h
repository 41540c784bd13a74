// What one backward sweep has to go through.
#pragma once

#include "compiler/gradients/Dependence.h"
#include "compiler/gradients/OpOrder.h"

namespace ingot {

/// A value is active if it lies on a differentiable path from something that a request asks about
/// to its output. The loops around the request end such paths, at what they carry in.
class Activity {
public:
  Activity(GradientOp request, const OpOrder &order);

  bool isActive(mlir::Value value) const { return active.contains(value); }

  /// The value that keeps the cotangent of `value`: itself, or for the reads of a variable, always
  /// the same one of them.
  mlir::Value getHolder(mlir::Value value) const;
  /// Null if no read of the variable is active.
  mlir::Value getHolder(mlir::StringAttr symbol) const { return reads.lookup(symbol); }

  /// Whether `value` is that of a variable whose gradient is asked for as rows.
  bool collectsRows(mlir::Value value) const;

  /// The blocks around the request are swept as one, which null stands for. Any other is its own.
  mlir::Block *getScope(mlir::Block *block) const {
    return surrounding.contains(block) ? nullptr : block;
  }

  /// The ops of a scope that have an active result, in order and without the reads.
  llvm::ArrayRef<mlir::Operation *> getOps(mlir::Block *scope) const;

  /// The holders outside a loop or branch to which gradients go from inside it.
  llvm::ArrayRef<mlir::Value> getCaptured(mlir::Operation *op) const;

private:
  void markActive(GradientOp request, llvm::ArrayRef<Dependence> steps);
  void capture(Dependence step);
  void collectOps(const OpOrder &order);

  llvm::DenseSet<mlir::Block *> surrounding;
  llvm::DenseSet<mlir::StringAttr> rowVariables;
  llvm::SetVector<mlir::Value> active;
  llvm::DenseMap<mlir::StringAttr, mlir::Value> reads;
  llvm::DenseMap<mlir::Block *, llvm::SmallVector<mlir::Operation *, 0>> ops;
  llvm::DenseMap<mlir::Operation *, llvm::SetVector<mlir::Value>> captured;
};

} // namespace ingot
