// Which side of a library for a GPU something is on. Whatever has no mark is the host's.
#pragma once

#include "dialects/plan/PlanOps.h"

namespace ingot::plan {

/// Marks a kernel that runs on the GPU, a buffer or a variable in its memory, and before fusion an
/// op whose results are there.
inline constexpr llvm::StringLiteral gpuAttrName = "plan.gpu";

inline bool isOnGpu(mlir::Operation *op) { return op && op->getDiscardableAttr(gpuAttrName); }
/// For a buffer or a tensor.
inline bool isOnGpu(mlir::Value value) { return isOnGpu(value.getDefiningOp()); }

inline void setOnGpu(mlir::Operation *op, bool onGpu = true) {
  if (onGpu)
    op->setDiscardableAttr(gpuAttrName, mlir::UnitAttr::get(op->getContext()));
}

/// On the module of a library for a GPU: for each variable, whether it is there.
inline constexpr llvm::StringLiteral gpuVariablesAttrName = "plan.gpu_variables";
/// On that module, once its kernels are compiled: their text.
inline constexpr llvm::StringLiteral ptxAttrName = "plan.ptx";

/// The threads in each block of a chain or a group, and of every kernel that can be in one.
inline constexpr int64_t threadsPerBlock = 256;

} // namespace ingot::plan
