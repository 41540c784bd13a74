// Which element of a tensor each point of a kernel's loops needs, and how views change that.
#pragma once

#include "dialects/plan/LinearIndex.h"

namespace ingot {

struct IndexMap {
  /// Element `[i, j, ...]` at point `(i, j, ...)`.
  static IndexMap identity(size_t loops);

  /// The position in a dense tensor of that shape.
  plan::LinearIndex linearize(llvm::ArrayRef<Dim> shape) const;

  // The same elements of a view, as elements of its input.

  /// `moves[i]` is 1 where axis `i` of the input has the result's size, and 0 where it is repeated.
  IndexMap throughBroadcast(llvm::ArrayRef<int64_t> axes, llvm::ArrayRef<Dim> moves,
                            bool repeats) const;
  IndexMap throughTranspose(llvm::ArrayRef<int64_t> permutation) const;
  IndexMap throughSlice(llvm::ArrayRef<Dim> starts, llvm::ArrayRef<Dim> steps) const;
  IndexMap throughWindows(int64_t axis, llvm::ArrayRef<int64_t> strides,
                          llvm::ArrayRef<int64_t> dilations, llvm::ArrayRef<Dim> windows,
                          llvm::ArrayRef<Dim> whole) const;
  /// Nothing if the reshape merges axes, which would take a division to undo.
  std::optional<IndexMap> throughReshape(llvm::ArrayRef<Dim> result,
                                         llvm::ArrayRef<Dim> input) const;

  /// The same map inside further loops, which it does not depend on.
  IndexMap nested(size_t moreLoops) const;

  size_t loops = 0;
  /// One for each axis of the tensor.
  llvm::SmallVector<plan::LinearIndex, 2> coordinates;
  /// No element is needed at two points.
  bool isOneToOne = true;
  /// Every element is needed at some point.
  bool isComplete = true;
};

} // namespace ingot
