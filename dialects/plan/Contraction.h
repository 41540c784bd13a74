// Recognizes the kernels that are matrix products at heart: matmul, batch matmul, a convolution and
// both its gradients differ only in their strides.
#pragma once

#include "dialects/plan/LinearIndex.h"

namespace ingot::plan {

/// `result[batch, row, column] = sum of left[batch, row, k] * right[batch, k, column]`, where each
/// of the four stands for any number of loops. The rest of the kernel is its epilogue.
struct Contraction {
  /// A factor in panels has its columns in groups, with all the depth of one before the next.
  struct Panels {
    int64_t columns;
    /// From one panel to the next.
    int64_t stride;
  };

  struct Factor {
    mlir::Value buffer;
    LinearIndex index;
    /// Of the buffer's elements. Only on a GPU can it be narrower than that of the sum.
    mlir::Type type;
    /// Only for a CPU's right factor. `index` then holds for the first panel.
    std::optional<Panels> panels;
  };

  /// Nothing if the kernel has another form, or one for which register tiles do not pay.
  static std::optional<Contraction> match(KernelOp kernel);
  /// Likewise, supposing that the right factor were in panels.
  static std::optional<Contraction> matchIfPacked(KernelOp kernel);
  /// Likewise for tiles in a GPU's shared memory, which take more work to pay.
  static std::optional<Contraction> matchOnGpu(KernelOp kernel);

  /// The extents of some of the kernel's loops.
  Shape getExtents(llvm::ArrayRef<size_t> loops) const;

  /// Whether tiles could read the right factor as it lies.
  bool hasPlainRightRows() const;
  /// Rewrites the load of the right factor. This object does not change.
  void readRightFromPanels(mlir::Value buffer, const LinearIndex &index, Panels panels) const;

  ReduceOp reduce;
  Factor left;
  Factor right;
  /// The kernel's loops by their role. Its innermost loop is the last of `columns`.
  llvm::SmallVector<size_t> batches, rows, columns;
};

/// Marks a kernel whose emitter needs the right factor as it lies.
inline constexpr llvm::StringLiteral unpackedAttrName = "plan.unpacked";

/// Whether a kernel for the GPU is emitted as a contraction, and so is a launch of its own.
inline bool isTiledOnGpu(KernelOp kernel) { return Contraction::matchOnGpu(kernel).has_value(); }

/// Whether `op` makes `f32` of a 16-bit float.
bool widensHalf(ConvertOp op);

/// On a CPU, the least number of rows that is worth packing for, and of columns worth tiling.
inline constexpr int64_t minTiledRows = 2;
inline constexpr int64_t minTiledColumns = 3;

} // namespace ingot::plan
