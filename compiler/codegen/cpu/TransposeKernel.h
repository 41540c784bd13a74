// The emitter of kernels that transpose.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"

namespace ingot {

/// A loop, other than the innermost, along which some access finds its neighbours.
std::optional<size_t> findTransposedLoop(plan::KernelOp kernel, const VectorUnit &unit);

void emitTransposeKernel(const KernelContext &context, plan::KernelOp kernel, size_t loop);

} // namespace ingot
