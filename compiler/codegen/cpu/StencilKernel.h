// The emitter of depthwise convolutions, and of pooling with windows that overlap.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"
#include "dialects/plan/Stencil.h"

namespace ingot {

void emitStencilKernel(const KernelContext &context, plan::KernelOp kernel,
                       const plan::Stencil &stencil);

} // namespace ingot
