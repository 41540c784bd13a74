// The `gpu.module` of a plan, which gets a function for each distinct launch.
#pragma once

#include "compiler/codegen/DistinctKernels.h"
#include "compiler/codegen/cuda/Kernels.h"

namespace ingot {

class KernelModule {
public:
  explicit KernelModule(mlir::ModuleOp parent);

  static void getDependentDialects(mlir::DialectRegistry &registry);

  /// Makes a function of `body`, and launches it. What it takes from the host becomes its
  /// arguments, but for constants.
  void emitLaunch(const GpuKernelContext &context, const LaunchShape &shape,
                  llvm::function_ref<void()> body);

  /// Whether a launch was beyond what a GPU can do, which has been reported.
  bool hasFailed() const { return failed; }

private:
  /// Returns how many of the bytes the launch must ask for.
  int64_t declareSharedMemory(mlir::Value address, int64_t bytes);

  mlir::Operation *module;
  DistinctKernels functions;
  llvm::DenseSet<int64_t> sharedSizes;
  bool failed = false;
};

} // namespace ingot
