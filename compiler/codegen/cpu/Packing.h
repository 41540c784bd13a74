// Copies a block of a contraction's right factor into the order in which tiles read it.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"

namespace ingot {

/// Panels of `columns` columns, each a dense matrix with one row for each step of the depth.
struct Panels {
  Dim getPosition(CodeBuilder &b, const Dim &step, const Dim &column) const;

  mlir::Value base;
  int64_t columns;
  /// From one panel to the next.
  int64_t stride;
};

/// Part of a factor: `steps` by `columns` elements, evenly spaced along both.
struct StridedBlock {
  mlir::Value base;
  mlir::Type type;
  Dim steps, stepStride;
  Dim columnStride;
  /// Within all `totalColumns`, of which `base` has the first.
  Dim beginColumn, endColumn, totalColumns;
};

/// Fills the rows of `panels` from `firstStep` on. Columns past the end are left as they are: what
/// tiles make of them is never used.
void pack(CodeBuilder &b, const StridedBlock &block, const Panels &panels, const Dim &firstStep,
          int64_t lanes);

/// Turns as many vectors as each has lanes, a power of two.
void transposeSquare(CodeBuilder &b, llvm::MutableArrayRef<mlir::Value> rows);

} // namespace ingot
