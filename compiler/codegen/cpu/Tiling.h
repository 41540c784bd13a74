// How a contraction is cut up for the registers, the caches and the threads.
#pragma once

#include "compiler/codegen/cpu/VectorUnit.h"

namespace ingot {

/// `repeats` products of a `rows` by `outerDepth * innerDepth` matrix and one of `columns` columns.
struct ProductShape {
  Dim repeats, rows, columns, outerDepth, innerDepth;
  int64_t elementBytes;
};

/// A block of the right factor is packed into panels, which stay in the second-level cache. A
/// tile's rows of the left factor stay in the first level while they meet each panel, and its
/// results stay in registers for the depth of the block.
struct Tiling {
  Tiling(const ProductShape &shape, const VectorUnit &unit);

  int64_t getPanelColumns() const { return tileVectors * lanes; }

  int64_t lanes;
  int64_t tileRows = 1;
  int64_t tileVectors = 1;

  /// At most; a multiple of the tile's size.
  int64_t blockRows;
  int64_t blockColumns;
  int64_t blockDepth;
  /// If the rows are counted at run time, and turn out to be fewer than `rowsForWideBlocks`, blocks
  /// are this narrow so that threads still have enough to share.
  int64_t narrowColumns;
  int64_t rowsForWideBlocks = 0;
  /// Whether one block is known to hold all the depth, so that no partial results are kept.
  bool isShallow;
};

} // namespace ingot
