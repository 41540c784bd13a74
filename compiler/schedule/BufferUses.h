// When the host's steps read, write and reserve each buffer. A kernel is one step, and so is
// whatever else the GPU does in one launch.
#pragma once

#include "dialects/plan/Placement.h"

namespace ingot {

struct BufferUse {
  enum Kind { Reserve, Read, Write };

  int64_t position;
  Kind kind;
  mlir::Operation *step;
};

/// What one step, other than a branch or a loop, does with buffers.
void forEachUse(mlir::Operation *step,
                llvm::function_ref<void(mlir::Value, BufferUse::Kind)> visit);

class BufferUses {
public:
  explicit BufferUses(mlir::func::FuncOp entry);

  /// In the order of the text, which for branches is on the safe side. An erased step is null.
  llvm::ArrayRef<mlir::Operation *> getSteps() const { return steps; }
  int64_t getPosition(mlir::Operation *step) const { return positions.at(step); }

  /// In order; within a step, reads come first.
  llvm::ArrayRef<BufferUse> get(mlir::Value buffer) { return uses[buffer]; }
  /// Those at positions from `begin` up to `end`.
  llvm::ArrayRef<BufferUse> get(mlir::Value buffer, int64_t begin, int64_t end);

  /// The last position at which `buffer` is needed: a loop needs it until its end, unless it starts
  /// anew in each round.
  int64_t getEndOfLife(mlir::Value buffer);

  /// Erases a step that uses `buffers` and no others.
  void erase(mlir::Operation *step, mlir::ValueRange buffers);
  /// Makes all uses of a temporary use `survivor`, and erases it.
  void merge(mlir::Value temporary, mlir::Value survivor);

private:
  llvm::SmallVector<mlir::Operation *> steps;
  llvm::DenseMap<mlir::Operation *, int64_t> positions;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<BufferUse>> uses;
};

bool hasStorage(mlir::Value buffer, plan::Storage storage);

} // namespace ingot
