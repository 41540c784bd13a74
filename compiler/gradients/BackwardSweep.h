// One reverse-mode sweep, and the rules that it applies.
#pragma once

#include "compiler/gradients/Cotangent.h"

namespace ingot {

/// Carries cotangents from the output of one `ingot.gradient` back to what it asks for.
class BackwardSweep {
public:
  /// New ops go to `builder`, whose insertion point is at `request`.
  BackwardSweep(GradientOp request, TensorBuilder &builder);

  /// `ops` holds every op between the output and what is asked for, in the order of the program.
  llvm::LogicalResult run(llvm::ArrayRef<mlir::Operation *> ops);

  /// What has reached one of the request's inputs or variables.
  const Cotangent &getInputCotangent(mlir::Value input) { return inputs[input]; }
  const Cotangent &getVariableCotangent(mlir::StringAttr symbol) { return variables[symbol]; }

  TensorBuilder &getBuilder() { return builder; }

  /// A value of the forward computation, where the backward one can use it. Rules reach forward
  /// values in no other way.
  Tensor forward(mlir::Value value) { return builder.wrap(value); }
  Shape getShape(mlir::Value value) { return builder.getShape(value); }

  /// Whether a gradient for `value` leads to anything that is asked for.
  bool wants(mlir::Value value) const { return wanted.contains(value); }

  /// Adds a term to the cotangent of a value that the sweep wants.
  void add(mlir::Value value, Tensor term);
  void add(mlir::Value value, Cotangent::Slice term) { cotangents[value].add(std::move(term)); }
  void add(mlir::Value value, Cotangent::Rows term) { cotangents[value].add(term); }

private:
  void markWanted(llvm::ArrayRef<mlir::Operation *> ops);
  Cotangent take(mlir::Value value);
  Tensor toDense(const Cotangent &cotangent, mlir::Value value);
  void passThrough(WatchOp op);
  void applyCustomRule(CustomGradientOp op, Tensor dy);
  llvm::LogicalResult visit(mlir::Operation *op);
  llvm::LogicalResult refuse(mlir::Operation *op);

  GradientOp request;
  TensorBuilder &builder;
  llvm::DenseSet<mlir::Value> wanted;
  llvm::DenseMap<mlir::Value, Cotangent> cotangents;
  llvm::DenseMap<mlir::Value, Cotangent> inputs;
  llvm::DenseMap<mlir::StringAttr, Cotangent> variables;
};

// A rule gets the cotangent `dy` of an op's result, in that result's shape, and adds to those of
// the inputs that the sweep wants. It wants at least one. Each fails for an op of another family.

llvm::LogicalResult applyElementwiseRule(mlir::Operation *op, Tensor dy, BackwardSweep &sweep);
llvm::LogicalResult applyMovementRule(mlir::Operation *op, Tensor dy, BackwardSweep &sweep);
llvm::LogicalResult applyReductionRule(mlir::Operation *op, Tensor dy, BackwardSweep &sweep);

} // namespace ingot
