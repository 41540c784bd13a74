// Rows that are too short for vectors, such as the ten scores of a classifier, go several at a time
// into one long vector. Only a reduction has to take them apart again.
#pragma once

#include "compiler/codegen/cpu/Kernels.h"

namespace ingot {

/// A row is the innermost loop of a kernel, or the only one of its reduction.
class ShortRows {
public:
  /// Nothing unless the rows are short, and lie side by side wherever both loops move an access.
  static std::optional<ShortRows> match(const KernelContext &context, plan::KernelOp kernel);

  int64_t getLength() const { return length; }
  /// How many rows fill whole registers.
  int64_t countRowsAtATime() const { return rowsAtATime; }

  /// Emits the kernel for `rows`, whose point lacks the loop within them.
  void emit(const Lanes &rows) const;

private:
  ShortRows(const KernelContext &context, plan::KernelOp kernel);

  bool canEmit(mlir::Operation &op) const;
  mlir::Value load(plan::LoadOp op, const Lanes &rows) const;
  Values getStateOfTerms(BodyEmitter &body, Accumulator &accumulator) const;
  void reduceRows(BodyEmitter &body, const Lanes &rows) const;

  const KernelContext *context;
  plan::KernelOp kernel;
  plan::ReduceOp reduce;
  /// What runs for each element of a row.
  mlir::Block *block;
  int64_t length = 0;
  int64_t rowsAtATime = 0;
};

} // namespace ingot
