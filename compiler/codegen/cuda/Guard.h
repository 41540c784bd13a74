// Checks that the GPU makes by itself, and reports in the `IngotGpuErrorRecord`.
#pragma once

#include "compiler/codegen/cuda/Kernels.h"

namespace ingot {

/// The buffer behind `value`, if that is a tensor on the GPU.
mlir::Value getGpuBuffer(mlir::Value value);

/// The condition that no guard has failed so far.
mlir::Value emitNothingFailed(const GpuKernelContext &context);

/// The host's part of a guard, before its launch. Returns the guard's number.
mlir::Value deferGuard(GpuBuilder &host, plan::GuardOp guard);

/// The part of the launch's only block. `emitKernels` emits those inside the guard.
void emitGuard(const GpuKernelContext &context, plan::GuardOp guard, mlir::Value number,
               llvm::function_ref<void()> emitKernels);

} // namespace ingot
