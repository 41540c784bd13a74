// The emitters of whole kernels. Each writes one `plan.tasks` at the builder.
#pragma once

#include "compiler/codegen/cpu/BodyEmitter.h"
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

/// `count`, or 0 if a nest of loops has no points: its outer loops may be long all the same.
inline Dim unlessEmpty(CodeBuilder &b, llvm::ArrayRef<Dim> extents, const Dim &count) {
  return b.select(b.equal(product(extents), 0), 0, count);
}

/// The extents of a reduction's loops at a point of its kernel.
Shape getReducedExtents(CodeBuilder &b, plan::ReduceOp reduce, llvm::ArrayRef<Dim> point);

/// The results of a reduction for each of `outer`'s lanes. If there is just one, `widths` other
/// than 1 spread the reduction's own innermost loop over lanes.
Values emitReduction(const KernelContext &context, plan::ReduceOp reduce, const Lanes &outer,
                     llvm::ArrayRef<int64_t> widths);

} // namespace ingot
