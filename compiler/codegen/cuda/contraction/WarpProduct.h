// How a warp multiplies its parts of the two tiles in shared memory, one slice of depth at a time.
#pragma once

#include "compiler/codegen/cuda/contraction/SharedTile.h"

#include <memory>

namespace ingot::gemm {

/// A warp's part of one factor's tile.
struct WarpPart {
  const SharedTile &tile;
  Dim first;
  int64_t size;
};

/// A thread's sums, and its fragments of a slice, are lists whose order is private to each kind.
class WarpProduct {
public:
  /// Gets sums of neighbouring columns, and the place of the first in the warp's part.
  using SumVisitor = llvm::function_ref<void(mlir::Value, const Dim &row, const Dim &column)>;

  virtual ~WarpProduct() = default;

  virtual int64_t getSliceDepth() const = 0;
  /// The bytes after each row of sums that let a warp store them without bank conflicts.
  virtual int64_t getRowPadding() const = 0;

  virtual Values createZeros() = 0;
  virtual Values loadFragments(mlir::Value stage, int64_t depth) = 0;
  /// Returns the new sums.
  virtual Values accumulate(mlir::ValueRange fragments, mlir::ValueRange sums) = 0;
  virtual void visitSums(mlir::ValueRange sums, SumVisitor visit) = 0;
};

std::unique_ptr<WarpProduct> createFmaProduct(GpuBuilder &b, const WarpPart &left,
                                              const WarpPart &right, mlir::Type sumType);
std::unique_ptr<WarpProduct> createTensorCoreProduct(GpuBuilder &b, const WarpPart &left,
                                                     const WarpPart &right);

} // namespace ingot::gemm
