// The two forms that a kernel with ordered loops has on a GPU. FuseWriters.cpp makes both.
#pragma once

#include "compiler/codegen/cuda/Kernels.h"

namespace ingot {

/// What such a kernel ends with.
inline plan::StoreOp getOnlyStore(plan::KernelOp kernel) {
  return cast<plan::StoreOp>(kernel.getBlock().back());
}

/// `x[i + 1] = combine(x[i], x[i + 1])`
void emitScanKernel(const GpuKernelContext &context, plan::KernelOp kernel);

/// `x[row] = isInside ? combine(x[row], update) : x[row]`
void emitScatterKernel(const GpuKernelContext &context, plan::KernelOp kernel);

} // namespace ingot
