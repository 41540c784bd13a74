// A single row that a rectifier has made, times a matrix. Such a product waits for the matrix, and
// about half of its rows meet a zero and need not be read.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"

namespace ingot {

/// Whether a contraction is such a product, provided that it has a single row.
bool isRectifiedVectorProduct(const plan::Contraction &contraction);

void emitRectifiedVectorProduct(const KernelContext &context, plan::KernelOp kernel,
                                const plan::Contraction &contraction);

} // namespace ingot
