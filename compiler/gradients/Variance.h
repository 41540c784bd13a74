// Decides which forward values are saved for the backward code, from the loops that they vary with.
#pragma once

#include "dialects/ingot/ControlFlow.h"

namespace ingot {

/// The operands of `op`, and what its regions use from outside.
Values getUsedValues(mlir::Operation *op);

class Variance {
public:
  /// Takes in a loop or branch that is differentiated, unless it lies in one that was taken in.
  void addNest(mlir::Operation *root);
  /// Takes in an op that was put there later.
  void addOp(mlir::Operation *op);

  bool isInLoop(mlir::Operation *op) const { return getDepth(op->getBlock()) > 0; }

  /// Whether a variable is assigned to in `block`, at any depth.
  bool writes(mlir::Block *block, ReadOp read) const {
    return written.contains({block, read.getVariableAttr().getAttr()});
  }

  /// Whether it is better to save the inputs of `op`, as far as they vary, and run it again.
  bool isWorthRepeating(mlir::Operation *op) const;

private:
  /// The number of differentiated loops around something, counting from the outermost to the
  /// innermost one that matters.
  using Depth = unsigned;

  struct Depths {
    /// That with which the value changes.
    Depth change = 0;
    /// That with which the data behind it changes. Picking from data that does not, and computing
    /// with the round, leave nothing but indices to save.
    Depth data = 0;
  };

  Depth getDepth(mlir::Block *block) const { return blocks.lookup(block); }
  Depths getDepths(mlir::Value value) const;
  Depth getDepthOfWrites(ReadOp read) const;

  llvm::DenseMap<mlir::Block *, Depth> blocks;
  /// A value that is missing changes with its block.
  llvm::DenseMap<mlir::Value, Depths> values;
  llvm::DenseSet<std::pair<mlir::Block *, mlir::StringAttr>> written;
};

} // namespace ingot
