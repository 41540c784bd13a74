// Recognizes the 3x3 convolutions that Winograd's minimal filtering makes faster on a CPU. It
// computes a tile of 2x2 results from 16 products for each pair of channels, not 36, or one of 4x4
// results from 36, not 144.
#pragma once

#include "dialects/plan/Contraction.h"

namespace ingot::plan {

/// `kernel [images..., height, width, outputs] { reduce add [3, 3 * inputs] }`
struct Winograd {
  static constexpr int64_t filterSide = 3;

  /// Nothing if the kernel has another form, or if the transforms would cost more than they save.
  static std::optional<Winograd> match(KernelOp kernel);

  /// The side of a tile of the input, and of its transform.
  int64_t getSpan() const { return side + filterSide - 1; }
  int64_t countResultsPerTile() const { return side * side * outputs; }

  Contraction::Factor image, filter;
  int64_t inputs, outputs;
  /// Null unless the filter is known at compile time.
  mlir::DenseElementsAttr constantFilter;
  /// Of a tile of results. It is 2 for a filter that may be in training: equal pixels then still
  /// give equal results, and one that is not finite reaches no further than it otherwise would.
  int64_t side = 2;
};

} // namespace ingot::plan
