// How one thread walks its part of a nest of loops: in vectors where memory allows it, and with
// several loads in flight.
#pragma once

#include "compiler/codegen/cuda/Kernels.h"

namespace ingot {

/// Whether a kernel of so many elements is too small for vectors and unrolling to matter.
bool isSmall(const Dim &elements);

/// The most lanes along `loop` for which each access of `blocks` is one aligned access, and which
/// divide each of `multiples`.
int64_t chooseLanes(llvm::ArrayRef<mlir::Block *> blocks, size_t loop,
                    llvm::ArrayRef<Dim> multiples);

/// How many of a thread's `rounds` over `block` should be in flight together.
int64_t chooseUnrolling(mlir::Block &block, int64_t lanes, const Dim &rounds);

/// The point of a nest where its `number`th vector along the innermost loop starts.
Shape locateVector(GpuBuilder &b, const Dim &number, llvm::ArrayRef<Dim> extents, int64_t lanes);

/// One of the rounds that are in flight together.
struct Round {
  BodyEmitter body;
  /// If not, it repeats the first of them.
  mlir::Value exists;
};

/// Emits `block` for `count` numbers a `step` apart. Of a stretch of `count` steps, they begin in
/// the first, at `first`, which lies before `end`. All loads come before all stores, so a round
/// that is repeated does no harm.
std::vector<Round> emitRounds(const GpuKernelContext &context, mlir::Block &block, const Dim &first,
                              const Dim &end, const Dim &step, int64_t count,
                              llvm::function_ref<Lanes(const Dim &)> locate);

} // namespace ingot
