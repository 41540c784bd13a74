// The emitters for the gradients of a max-pooled convolution, which multiply only by what has won.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"
#include "dialects/plan/PooledProduct.h"

namespace ingot {

void emitPooledFilterKernel(const KernelContext &context, plan::KernelOp kernel,
                            const plan::PooledProduct &product);
void emitPooledImageKernel(const KernelContext &context, plan::KernelOp kernel,
                           const plan::PooledProduct &product);

inline void emitPooledKernel(const KernelContext &context, plan::KernelOp kernel,
                             const plan::PooledProduct &product) {
  (product.isForImage ? emitPooledImageKernel : emitPooledFilterKernel)(context, kernel, product);
}

} // namespace ingot
