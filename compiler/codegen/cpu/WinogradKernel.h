// The emitter of 3x3 convolutions by Winograd's algorithm.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"
#include "dialects/plan/Winograd.h"

namespace ingot {

void emitWinogradKernel(const KernelContext &context, plan::KernelOp kernel,
                        const plan::Winograd &winograd);

} // namespace ingot
