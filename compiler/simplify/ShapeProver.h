// Ops on tensors trust the checks before them. This tells which ones have no need to.
#pragma once

#include "dialects/ingot/IngotOps.h"

namespace ingot {

/// It compares sizes by their names, and makes no IR.
class ShapeProver {
public:
  /// Learns the name of a size that its tensor's op does not list.
  void record(DimOp op);

  /// Whether `op` stays inside its inputs and has a valid size, whatever the run-time sizes are.
  /// Static shapes are taken to fit, which they do unless a check before `op` always fails.
  bool needsNoCheck(mlir::Operation *op) const;

private:
  std::optional<Shape> findShape(mlir::Value tensor) const;

  llvm::DenseMap<std::pair<mlir::Value, int64_t>, mlir::Value> names;
};

} // namespace ingot
