// The `plan` dialect. PlanOps.td describes its ops.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

#include "dialects/plan/PlanDialect.h.inc"
#include "dialects/plan/PlanEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/plan/PlanTypes.h.inc"

#define GET_OP_CLASSES
#include "dialects/plan/PlanOps.h.inc"

namespace ingot::plan {

/// The extents of the loops around `op`, outermost first. There are none on the host.
Shape getEnclosingExtents(mlir::Operation *op);

/// The kernel's `reduce`, or null.
ReduceOp getReduction(KernelOp kernel);

inline bool findsPosition(Reduction kind) {
  return kind == Reduction::ArgMax || kind == Reduction::ArgMin;
}

/// How many of the kernel's outermost loops threads may share.
size_t countParallelLoops(KernelOp kernel);

/// Whether the points along the kernel's innermost loop can run as the lanes of a vector.
bool hasIndependentInnerLoop(KernelOp kernel);

/// The bytes that one element takes in a buffer.
inline int64_t getElementBytes(mlir::Type type) { return (type.getIntOrFloatBitWidth() + 7) / 8; }

/// Guesses at run-time values, for choices that affect speed or memory alone.
inline constexpr double typicalSize = 128;
double estimate(const Dim &dim);

} // namespace ingot::plan
