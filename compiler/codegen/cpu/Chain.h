// What the two emitters of chains share.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"

namespace ingot {

/// Leaves `kernel` only some of its `rows`, which must be within one run of its last row loop.
void cutDown(CodeBuilder &b, plan::KernelOp kernel, const Dim &rows, const Dim &firstRow,
             const Dim &rowCount);

/// Like `emitChain`, for one that holds a band.
void emitBands(KernelContext &context, HostValues &host, plan::ChainOp chain,
               llvm::function_ref<void(plan::KernelOp)> emitKernel);

} // namespace ingot
