// A kernel that is not tiled, as work for blocks of `plan::threadsPerBlock` threads. Each block
// does a share of the points, in row-major order. That serves a kernel alone, in a group and in a
// chain.
#pragma once

#include "compiler/codegen/cuda/Kernels.h"

#include <memory>

namespace ingot {

/// About as many threads as the largest GPUs hold at once.
inline constexpr int64_t threadsPerGpu = int64_t{1} << 18;

/// It is made on the host, where it computes what depends on run-time sizes.
class BlockKernel {
public:
  virtual ~BlockKernel() = default;

  /// How many blocks cover the kernel.
  virtual Dim countBlocks() = 0;
  /// What the threads of one of them do. They all come here, and leave together.
  virtual void emit(const Dim &block) = 0;
};

// In a chain, `share` is the number of points that each block must take.

std::unique_ptr<BlockKernel> createElementwiseKernel(const GpuKernelContext &context,
                                                     plan::KernelOp kernel,
                                                     const std::optional<Dim> &share);
std::unique_ptr<BlockKernel> createReductionKernel(const GpuKernelContext &context,
                                                   plan::KernelOp kernel,
                                                   const std::optional<Dim> &share);

/// Null unless the kernel, which has no reduction, is large and reads a tensor across its rows.
std::unique_ptr<BlockKernel> createTransposeKernel(const GpuKernelContext &context,
                                                   plan::KernelOp kernel);

} // namespace ingot
