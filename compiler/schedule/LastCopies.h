// Finds the copies between temporaries whose source is never read again.
#pragma once

#include "compiler/schedule/BufferUses.h"

namespace ingot {

/// Such a copy can take the source's storage instead. Unlike merging buffers, that works across the
/// edges of loops and branches, so a carried tensor costs no copy however it gets there.
llvm::SmallVector<plan::CopyOp> findLastCopies(mlir::func::FuncOp entry);

} // namespace ingot
