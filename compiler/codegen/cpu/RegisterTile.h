// The innermost loops of a product: some rows times some vectors of columns, summed in registers.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"

namespace ingot {

/// A tile's depth is `outer` times `inner` steps.
struct TileDepth {
  Dim outer, inner;
};

/// How far a factor moves along the depth.
struct DepthStrides {
  Dim getOuterOffset(CodeBuilder &b, const Dim &round) const;

  Dim outer, inner;
  /// If set, the `i64` offset at each outer round, in place of `outer`.
  mlir::Value outerOffsets;
};

struct TileRows {
  Values addresses;
  DepthStrides strides;
};

struct TileColumns {
  mlir::Value address;
  DepthStrides strides;
  /// The lanes of each vector. They lie side by side.
  llvm::SmallVector<int64_t> widths;
  /// If set, memory that the tile asks for as it goes, at the pace of `upcomingStepBytes`.
  mlir::Value upcoming;
  Dim upcomingStepBytes;
  /// If set, where the tile leaves what it has read, as a dense panel.
  mlir::Value copy;
};

/// Returns the sums, row by row.
Values multiplyTile(CodeBuilder &b, mlir::Type type, const TileDepth &depth, const TileRows &rows,
                    const TileColumns &columns);

} // namespace ingot
