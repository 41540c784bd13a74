// A kernel while fusion is still adding to it.
#pragma once

#include "compiler/schedule/IndexMap.h"
#include "compiler/schedule/Timeline.h"

namespace ingot {

struct Draft;

/// A block of a draft: its body, or that of its reduction. Ops are added from last to first.
struct Scope {
  /// A builder for an op that comes before all that the scope has so far.
  mlir::ImplicitLocOpBuilder atStart(mlir::Location location) const;
  mlir::ImplicitLocOpBuilder atEnd(mlir::Location location) const;

  mlir::Value createIndex(mlir::ImplicitLocOpBuilder &b, const plan::LinearIndex &index) const;
  void appendStore(mlir::Value element, mlir::Value buffer, const plan::LinearIndex &index) const;

  Draft *draft = nullptr;
  mlir::Block *block = nullptr;
};

struct Draft {
  /// What the rounds of a kernel that writes in order can stand.
  enum class Room { Anything, DotOnly, NoReduction };

  /// An empty kernel before `root`, at `host`.
  Draft(DimBuilder &host, mlir::Operation *root, Moment moment, llvm::ArrayRef<Dim> extents);

  /// Makes the loops from `begin` up to `end` run in order.
  void order(int64_t begin, int64_t end, Room remaining);

  /// Starts the reduction, or gives it another result, and returns that. The reduction's block
  /// yields `term`, which `makeTerm` puts at the start of `inner`.
  mlir::Value addReduction(mlir::Location location, plan::Reduction kind, mlir::Type type,
                           llvm::ArrayRef<Dim> extents, llvm::function_ref<mlir::Value()> makeTerm);

  /// Notes that `op` is now part of the kernel.
  void absorb(mlir::Operation *op);
  /// Gives the kernel the source places of its ops.
  void finish();

  plan::KernelOp kernel;
  plan::ReduceOp reduce;
  Moment moment;
  /// Computes sizes just before the kernel.
  DimBuilder host;
  Scope outer, inner;
  Room room = Room::Anything;
  int64_t opCount = 0;
  llvm::SmallVector<mlir::Location> locations;
};

} // namespace ingot
