// Recognizes the kernels that are matrix products at heart: matmul, batch matmul, a convolution and
// both its gradients differ only in their strides.
#pragma once

#include "dialects/plan/LinearIndex.h"

namespace ingot::plan {

/// `result[batch, row, column] = sum of left[batch, row, k] * right[batch, k, column]`, where each
/// of the four stands for any number of loops. The rest of the kernel is its epilogue.
struct Contraction {
  struct Factor {
    mlir::Value buffer;
    LinearIndex index;
  };

  /// Nothing if the kernel has another form, or uses no element of a factor often enough for
  /// register tiles to pay.
  static std::optional<Contraction> match(KernelOp kernel);

  ReduceOp reduce;
  Factor left;
  Factor right;
  /// The kernel's loops by their role. Its innermost loop is the last of `columns`.
  llvm::SmallVector<size_t> batches, rows, columns;
};

/// The least number of rows, and of columns, that is worth tiling.
inline constexpr int64_t minTiledRows = 2;
inline constexpr int64_t minTiledColumns = 3;

} // namespace ingot::plan
