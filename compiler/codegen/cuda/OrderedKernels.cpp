#include "compiler/codegen/cuda/OrderedKernels.h"

namespace ingot {

void emitOrderedKernel(const GpuKernelContext &context, plan::KernelOp kernel) {
  if (plan::LinearIndex::match(getOnlyStore(kernel).getPosition()))
    emitScanKernel(context, kernel);
  else
    emitScatterKernel(context, kernel);
}

} // namespace ingot
