// The rewrites of `ingot-rewrite-for-gpu`. What they make needless is left as dead code.
#pragma once

#include "dialects/ingot/TensorBuilder.h"

namespace ingot {

/// An `overlap_add` along one of the axes that its windows slide over.
struct OverlapAxis {
  /// Element `j` of window `o` goes to the place `o * stride + j * dilation`.
  Dim windowCount, windowSize;
  int64_t stride, dilation;
  /// The places that are needed.
  Dim start, size;
};

// These two give the needed places of the sum of `windows`, whose `axes` begin at `firstAxis`.

/// Null unless `windows` is a product that makes the sum a transposed convolution.
Tensor addOverlapsByConvolving(Tensor windows, int64_t firstAxis, llvm::ArrayRef<OverlapAxis> axes);
Tensor addOverlapsByGathering(Tensor windows, int64_t firstAxis, llvm::ArrayRef<OverlapAxis> axes);

/// If both factors were widened from one type of 16-bit floats, makes that their last step.
void widenFactorsLast(DotOp op, TensorBuilder &b);

} // namespace ingot
