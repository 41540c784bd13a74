// Asks for memory that a product will soon need, in pieces too short for the processor to foresee.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"

namespace ingot {

/// A tensor that a kernel walks along its innermost loop.
struct Stream {
  /// Asks for `columns` elements from `point` on, which need not exist.
  void prefetch(const KernelContext &context, llvm::ArrayRef<Dim> point, int64_t columns) const;

  mlir::Value buffer;
  mlir::Type type;
  plan::LinearIndex index;
  /// Its lines are then taken from other cores' caches at once, and not only at the store.
  bool isWritten = false;
};

/// Those that an epilogue, such as an optimizer, walks once, if they are too large for the cache.
std::vector<Stream> findEpilogueStreams(plan::KernelOp kernel);

} // namespace ingot
