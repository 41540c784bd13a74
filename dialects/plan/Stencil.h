// Recognizes the kernels that slide a window over each channel by itself: a depthwise convolution,
// the gradient of its filter, and pooling with windows that overlap.
#pragma once

#include "dialects/plan/LinearIndex.h"

namespace ingot::plan {

/// The kernel's innermost loop runs along the channels, and the loop before it along pixels whose
/// reductions load some of the same elements.
struct Stencil {
  static std::optional<Stencil> match(KernelOp kernel);

  ReduceOp reduce;
  /// Of the tensor that the window slides over.
  LoadOp input;
  /// If more than 1, two loops run along the channels: those of the input, and then the results of
  /// each. Every other access crosses the two evenly.
  int64_t multiplier = 1;
};

} // namespace ingot::plan
