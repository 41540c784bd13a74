// The emitters of whole kernels. Each writes one `plan.tasks` at the builder.
#pragma once

#include "compiler/codegen/body/Accumulator.h"
#include "compiler/codegen/cpu/VectorUnit.h"
#include "dialects/plan/Contraction.h"

namespace ingot {

/// The task of a chain, while its kernels are emitted.
struct EnclosingTask {
  /// What is left for the kernels, and the most that any has asked for.
  mlir::Value scratch;
  int64_t scratchBytes = 0;
};

/// What every emitter works with.
struct KernelContext {
  /// Emits `body` as that of `count` tasks, or of a loop if the kernel is within a task already.
  void emitTasks(const Dim &count, int64_t scratchBytes,
                 llvm::function_ref<void(const Dim &task, mlir::Value scratch)> body) const;
  bool isWithinTask() const { return enclosing; }

  CodeBuilder &b;
  const HostValues &host;
  VectorUnit unit;
  EnclosingTask *enclosing = nullptr;
};

/// Adds the chain's own buffers to `host`, which is that of `context`. It changes the kernels.
void emitChain(KernelContext &context, HostValues &host, plan::ChainOp chain,
               llvm::function_ref<void(plan::KernelOp)> emitKernel);

void emitLoopKernel(const KernelContext &context, plan::KernelOp kernel);

void emitContractionKernel(const KernelContext &context, plan::KernelOp kernel,
                           const plan::Contraction &contraction);

/// Defines the results of a reduction for each of `epilogue`'s lanes. If there is just one,
/// `widths` other than 1 spread the reduction's own innermost loop over lanes.
void emitReduction(const KernelContext &context, plan::ReduceOp reduce, BodyEmitter &epilogue,
                   llvm::ArrayRef<int64_t> widths);

} // namespace ingot
