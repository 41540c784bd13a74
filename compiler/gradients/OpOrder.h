// Tells which of two ops comes first. MLIR's own answer renumbers a whole block after insertions,
// which would make a long chain of gradients quadratic.
#pragma once

#include "mlir/IR/Builders.h"

namespace ingot {

/// Within a block, an op's position is above those of the ops that it has differentiable inputs
/// from. As a listener it numbers new ops.
class OpOrder : public mlir::OpBuilder::Listener {
public:
  size_t getPosition(mlir::Operation *op) const { return positions.lookup(op); }

  void putLast(mlir::Operation *op) { positions[op] = nextPosition++; }
  void putAt(mlir::Operation *op, size_t position) { positions[op] = position; }

private:
  void notifyOperationInserted(mlir::Operation *op, mlir::OpBuilder::InsertPoint) override {
    putLast(op);
  }

  llvm::DenseMap<mlir::Operation *, size_t> positions;
  size_t nextPosition = 0;
};

} // namespace ingot
