// Builds views in their simplest form, merged with the views below them.
#pragma once

#include "dialects/ingot/TensorBuilder.h"

namespace ingot {

/// A tensor as copies of a smaller one, whose axis `i` lies along its axis `axes[i]`.
struct Repetition {
  /// No axis of it is known to have size 1.
  Tensor source;
  llvm::SmallVector<int64_t> axes;
};

/// Succeeds for a broadcast, and for a constant that is filled with one element.
std::optional<Repetition> findRepetition(Tensor x);

/// `x` reshaped, as a repetition of the same source; null if the reshape would cut into that.
Tensor reshapeRepetition(Tensor x, llvm::ArrayRef<Dim> shape);

/// What can replace the view `op`, now that its input is final; or null.
Tensor mergeViews(mlir::Operation *op, TensorBuilder &b);

} // namespace ingot
