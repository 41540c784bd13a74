// The emitters of whole kernels for a GPU. Each writes its launches at the builder.
#pragma once

#include "compiler/codegen/GpuTarget.h"
#include "compiler/codegen/body/Accumulator.h"
#include "compiler/codegen/cuda/GpuBuilder.h"
#include "dialects/plan/Contraction.h"
#include "dialects/plan/Placement.h"

namespace ingot {

class KernelModule;

struct LaunchShape {
  /// Computed on the host. It may be 0, and is below 2^31.
  Dim blocks;
  int64_t threads = plan::threadsPerBlock;
  /// How many blocks must fit on a multiprocessor, which limits their registers; or 0.
  int64_t minResidentBlocks = 0;
};

/// What every emitter works with.
struct GpuKernelContext {
  /// Emits `body` as what each thread of a launch does. It may use the host's values. If `step` is
  /// a kernel, its stores to variables happen only while no guard has failed.
  void emitLaunch(const LaunchShape &shape, llvm::function_ref<void()> body) const;
  /// Emits that test around `body`, for a kernel inside `step`.
  void protectVariables(plan::KernelOp kernel, llvm::function_ref<void()> body) const;

  GpuBuilder &b;
  /// The addresses of the buffers of `step`, and the host's scalars that it uses.
  const HostValues &host;
  GpuTarget target;

  /// The kernel, chain or group that is being emitted.
  mlir::Operation *step;
  /// The address of the `IngotGpuErrorRecord`.
  mlir::Value errorRecord;
  /// The addresses through which `step` only reads.
  const llvm::DenseSet<mlir::Value> &readOnly;
  KernelModule &module;
};

/// A kernel that is neither of the two below, a chain or a group.
void emitLoopLaunch(const GpuKernelContext &context);

void emitContractionKernel(const GpuKernelContext &context, plan::KernelOp kernel,
                           const plan::Contraction &contraction);

/// A kernel with ordered loops.
void emitOrderedKernel(const GpuKernelContext &context, plan::KernelOp kernel);

/// The whole body at `lanes` by one thread alone, with any reduction.
void emitPoint(const GpuKernelContext &context, plan::KernelOp kernel, const Lanes &lanes);

} // namespace ingot
