// How wide a CPU's vectors are, and how much of that a kernel's body uses.
#pragma once

#include "compiler/codegen/body/BodyEmitter.h"

namespace ingot {

/// What the shapes of tiles and vectors depend on.
struct VectorUnit {
  int64_t bytes;
  int64_t registers;
  /// Of the second-level cache.
  int64_t cacheBytes;
};

/// The vector widths for a body, widest first. A light one gets several registers at a time.
llvm::SmallVector<int64_t, 2> chooseWidths(const BodyCost &cost, const VectorUnit &unit);

} // namespace ingot
