// Finds the backward convolutions that would spend most of their time on the zeros of max pooling's
// gradient. dialects/plan/PooledProduct.h describes the kernels that they become.
#pragma once

#include "compiler/schedule/Timeline.h"

namespace ingot {

/// `overlap_add(select(places == broadcast(winners), broadcast(gradient), 0))`
struct Unpooling {
  static std::optional<Unpooling> match(mlir::Value value,
                                        llvm::function_ref<Shape(mlir::Value)> getShape);

  OverlapAddOp sum;
  /// These may lack axes of size 1.
  mlir::Value gradient, winners;
};

/// Whether all sizes but the first are known, and not 0.
bool hasStaticSample(mlir::Value tensor);

// These know convolutions without groups whose images have static samples, and otherwise give null.

/// For a filter's gradient, `dot(windows(image), dy)`, the windows.
WindowsOp findPatches(DotOp dot);
/// For an image's gradient, `overlap_add(dot(dy, filter))`, the dot.
DotOp findPatchGradient(OverlapAddOp sum);

/// Lets `PooledGradient::match` see the gradients of poolings with padding too.
void uncropPooledGradients(mlir::func::FuncOp entry);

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
