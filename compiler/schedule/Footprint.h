// The storage that some steps of a plan use, which tells what other steps they can be moved past.
#pragma once

#include "dialects/plan/PlanOps.h"

namespace ingot {

struct Footprint {
  Footprint() = default;
  explicit Footprint(mlir::Operation *step);

  void add(const Footprint &other);

  /// Whether their order matters. Updates and guards test the error record, which guards write.
  bool conflictsWith(const Footprint &later) const;
  /// Whether the steps could as well come after `step`, one of the host's.
  bool canBePutOffPast(mlir::Operation *step) const;

  llvm::SmallDenseSet<mlir::Value, 8> read, written;
  bool updates = false;
  bool guards = false;
};

} // namespace ingot
