// The emitters of whole kernels. Each writes one `plan.tasks` at the builder.
#pragma once

#include "compiler/codegen/body/Accumulator.h"
#include "compiler/codegen/cpu/VectorUnit.h"
#include "dialects/plan/Contraction.h"

namespace ingot {

/// What every emitter works with.
struct KernelContext {
  /// Emits `body` as that of `count` tasks.
  void emitTasks(const Dim &count, int64_t scratchBytes,
                 llvm::function_ref<void(const Dim &task, mlir::Value scratch)> body) const;

  CodeBuilder &b;
  const HostValues &host;
  VectorUnit unit;
};

void emitLoopKernel(const KernelContext &context, plan::KernelOp kernel);

void emitContractionKernel(const KernelContext &context, plan::KernelOp kernel,
                           const plan::Contraction &contraction);

/// Defines the results of a reduction for each of `epilogue`'s lanes. If there is just one,
/// `widths` other than 1 spread the reduction's own innermost loop over lanes.
void emitReduction(const KernelContext &context, plan::ReduceOp reduce, BodyEmitter &epilogue,
                   llvm::ArrayRef<int64_t> widths);

} // namespace ingot
