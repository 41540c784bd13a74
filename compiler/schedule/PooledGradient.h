// Finds the backward convolutions that would spend most of their time on the zeros of max pooling's
// gradient. dialects/plan/PooledProduct.h describes the kernels that they become.
#pragma once

#include "compiler/schedule/Timeline.h"

namespace ingot {

struct PooledGradient {
  /// How the pooling's windows and the filter lie along a spatial axis of the convolution's input.
  struct Axis {
    int64_t windows, places, taps;
    /// In pixels of the whole input.
    int64_t windowStep, placeStep, tapStep;
  };

  /// Nothing unless `op` ends such a gradient, on a CPU, and leaving out the zeros pays.
  static std::optional<PooledGradient> match(mlir::Operation *op, const Timeline &timeline);

  /// The pooled gradient, the winners, and the image or the filter.
  mlir::Value gradient, winners, dense;
  bool isForImage;
  Dim images;
  int64_t pixels, inputs, outputs;
  /// Those along which there is more than one window, place or tap.
  llvm::SmallVector<Axis, 2> axes;
};

} // namespace ingot
