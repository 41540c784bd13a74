// What fusion knows about an entry's ops before it changes any: their order, and what lies between.
#pragma once

#include "dialects/ingot/DimBuilder.h"

namespace ingot {

/// Where an op stands. Two moments tell what an op would be moved across.
struct Moment {
  int64_t position = 0;
  /// How often its own block may have replaced a variable or a carried tensor before it.
  int64_t assignments = 0;
  /// The number of dots and reductions that came before it.
  int64_t heavyOps = 0;
};

class Timeline {
public:
  /// Also gives each run-time size of a feed or a routine's result a single `ingot.dim`.
  explicit Timeline(mlir::func::FuncOp entry);

  /// Each op comes before those in its regions.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  Moment getMoment(mlir::Operation *op) const { return moments.at(op); }

  Shape getShape(mlir::Value tensor) const;
  /// The `ingot.dim` ops of a tensor whose op does not list its sizes.
  llvm::ArrayRef<mlir::Value> getLearntSizes(mlir::Value tensor) const;

  /// Whether `op` is a dot that back ends will tile.
  bool isMatrixProduct(mlir::Operation *op) const;
  /// Whether `op` is a matrix product, or could be the end of one's epilogue.
  bool followsMatrixProduct(mlir::Operation *op) const { return epilogues.contains(op); }

  /// Whether `op` appends to its first input, which in a loop should stay where it is.
  static bool growsInPlace(mlir::Operation *op);
  /// The first op that could change part of `tensor` in place, or null.
  mlir::Operation *getOverwriter(mlir::Value tensor) const { return overwriters.lookup(tensor); }

private:
  void learnSizes(mlir::Value tensor);

  llvm::SmallVector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, Moment> moments;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>> learntSizes;
  llvm::DenseSet<mlir::Operation *> epilogues;
  llvm::DenseMap<mlir::Value, mlir::Operation *> overwriters;
};

} // namespace ingot
