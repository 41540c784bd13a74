// The emitter of scatters of single elements whose indices may come in runs, as sorted ones do.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"

namespace ingot {

/// A kernel of one ordered loop that combines an update with the element that some keys pick, in a
/// way for which the grouping of the updates does not matter.
struct ScatterRuns {
  static std::optional<ScatterRuns> match(plan::KernelOp kernel);

  /// The loads that decide where a round stores, and whether it does.
  llvm::SmallVector<mlir::Value> keys;
  mlir::Value old, update, combined;
  Combiner combiner;
};

/// A run of rounds with equal keys merges its updates in registers, and stores once.
void emitScatterRuns(const KernelContext &context, plan::KernelOp kernel,
                     const ScatterRuns &scatter);

} // namespace ingot
