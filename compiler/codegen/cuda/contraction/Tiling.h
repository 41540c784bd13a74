// How the blocks and warps of a launch share a product, and how they step through its depth.
#pragma once

#include "compiler/codegen/GpuTarget.h"
#include "compiler/codegen/cuda/contraction/Problem.h"

namespace ingot::gemm {

/// A block's part of the product, and each of its warps' part of that.
struct Tile {
  int64_t rows, columns;
  int64_t warpRows, warpColumns;

  int64_t countThreads() const {
    return rows / warpRows * (columns / warpColumns) * threadsPerWarp;
  }
  int64_t countSumsPerThread() const { return warpRows * warpColumns / threadsPerWarp; }

  friend bool operator==(const Tile &, const Tile &) = default;
};

struct Tiling {
  /// Sizes that are known only at run time are taken to be `guess`.
  static Tiling choose(const Problem &problem, const GpuTarget &target, double guess);

  /// Whether shared memory holds `factor` with its depth innermost. Otherwise its side is.
  bool keepsDepthInnermost(const Factor &factor) const {
    return usesTensorCores && factor.runsAlongDepth;
  }
  /// How many elements of `factor` a thread copies at once, if its tile has `side`.
  int64_t getCopyWidth(const Factor &factor, int64_t side) const;

  Tile tile;
  bool usesTensorCores = false;
  bool hasAsyncCopies = false;
  /// The depth of one step, and how many steps' tiles shared memory holds.
  int64_t depth = 0;
  int64_t stages = 0;
  int64_t maxSharedBytes = 0;
  int64_t minResidentBlocks = 1;
};

} // namespace ingot::gemm
