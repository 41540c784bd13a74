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
    /// Of the buffer's elements. Only on a GPU can it be narrower than that of the sum.
    mlir::Type type;
  };

  /// Nothing if the kernel has another form, or uses no element of a factor often enough for
  /// register tiles to pay.
  static std::optional<Contraction> match(KernelOp kernel);
  /// Likewise for tiles in a GPU's shared memory, which take more work to pay.
  static std::optional<Contraction> matchOnGpu(KernelOp kernel);

  /// The extents of some of the kernel's loops.
  Shape getExtents(llvm::ArrayRef<size_t> loops) const;

  ReduceOp reduce;
  Factor left;
  Factor right;
  /// The kernel's loops by their role. Its innermost loop is the last of `columns`.
  llvm::SmallVector<size_t> batches, rows, columns;
};

/// Whether a kernel for the GPU is emitted as a contraction, and so is a launch of its own.
inline bool isTiledOnGpu(KernelOp kernel) { return Contraction::matchOnGpu(kernel).has_value(); }

/// Whether `op` makes `f32` of a 16-bit float.
bool widensHalf(ConvertOp op);

/// The least number of rows, and of columns, that is worth tiling on a CPU.
inline constexpr int64_t minTiledRows = 2;
inline constexpr int64_t minTiledColumns = 3;

} // namespace ingot::plan
