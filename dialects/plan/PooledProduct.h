// The two gradients of a convolution whose result is max-pooled. Pooling hands back zeros for all
// but the winner of each window, so these kernels take the pooled gradient and the winners instead.
#pragma once

#include "dialects/plan/LinearIndex.h"

namespace ingot::plan {

/// Marks such a kernel. Its loops stay as they are, only the first of its reduction and the parts
/// of that may have run-time extents, and each winner is a position within its window.
inline constexpr llvm::StringLiteral pooledAttrName = "plan.pooled";

/// A term is `select(winners[n, p, k] == q, gradient[n, p, k], 0) * dense[...]`, for image `n`,
/// window `p`, place `q` in that window, the filter's tap `t`, output `k` and input `c`. Each of
/// `p`, `q` and `t` is a loop for every spatial axis.
///
///     the filter's gradient:  kernel [k, t, c]    reduce [n, p, q]   dense = image[n, p, q, t, c]
///     the image's gradient:   kernel [n, p, q, t, c]    reduce [k]   dense = filter[k, t, c]
///
/// The first may have been cut into parts. The second is ordered, and adds to its result.
struct PooledProduct {
  struct Access {
    mlir::Value buffer;
    LinearIndex index;
  };

  static std::optional<PooledProduct> match(KernelOp kernel);

  /// The extents of the loops for the spatial axes, from `first` on.
  llvm::ArrayRef<Dim> getSpatial(size_t first) const {
    return llvm::ArrayRef(extents).slice(first, axes);
  }

  ReduceOp reduce;
  Access gradient, winners, dense;
  bool isForImage;
  size_t axes;
  /// Of the kernel's loops, and then of its reduction's.
  Shape extents;
  /// The numbers of the loops `n`, `k` and `c`, and of the first for each of `p`, `q` and `t`.
  size_t image, output, input, windows, places, taps;
};

} // namespace ingot::plan
