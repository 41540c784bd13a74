// Recognizes a stencil whose padded input could be computed as the window moves down the image, so
// that only a band of its rows need exist at a time.
#pragma once

#include "dialects/plan/Rows.h"

namespace ingot::plan {

/// Marks a chain for a CPU that holds a `Band`'s buffer and kernels, and perhaps one more that
/// takes the stencil's results row by row. Its rows are the stencil's. Neighbours need some of the
/// same rows of the producer, which tasks compute for themselves.
inline constexpr llvm::StringLiteral bandAttrName = "plan.band";

/// The buffer holds `[images, height, rowElements]`, and nothing else uses it.
struct Band {
  static std::optional<Band> match(KernelOp stencil);

  /// How many rows two neighbouring rows of results share.
  int64_t getOverlap() const { return span - step; }

  ReserveOp reserve;
  Dim images;
  int64_t height, rowElements;

  /// These come first, and store `filler` wherever the producer stores nothing.
  llvm::SmallVector<KernelOp> fills;
  mlir::TypedAttr filler;
  /// It writes `width` elements after the first `left`, in `producedRows` after the first `top`.
  KernelOp producer;
  int64_t top, producedRows, left, width;

  /// Each of its `resultRows` reads `span` rows, which begin `step` after those of the one before.
  KernelOp stencil;
  int64_t resultRows, span, step;
};

} // namespace ingot::plan
