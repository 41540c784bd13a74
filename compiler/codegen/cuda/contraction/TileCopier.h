// A thread's share of copying one factor's tiles from global to shared memory.
#pragma once

#include "compiler/codegen/cuda/contraction/SharedTile.h"

namespace ingot::gemm {

/// What a block multiplies of one factor.
struct Panel {
  /// The address of the factor's buffer.
  mlir::Value buffer;
  Dim batch;
  /// Where the block's tile starts along the side.
  Dim first;
  Dim depth;
};

/// Beyond the depth, tiles get zeros. Beyond the side they repeat its end, which takes no test in
/// each step and only makes sums that nobody stores.
class TileCopier {
public:
  /// Emits the arithmetic that all steps share.
  TileCopier(GpuBuilder &b, const Tiling &tiling, const Factor &factor, const SharedTile &tile,
             const Panel &panel);

  /// Starts to fill `stage` with the tile of `step`, which may lie beyond the depth.
  void start(const Dim &step, mlir::Value stage);
  /// Stores what could not be copied asynchronously, and has had time to load since `start`.
  void finish();

private:
  void assignPlaces(const Tiling &tiling);
  void copyAcrossSide(mlir::Value stage, const Dim &alongDepth, const Dim &distance,
                      mlir::Value exists);

  GpuBuilder &b;
  const Factor &factor;
  const SharedTile &tile;
  Dim depth;
  int64_t stepDepth;
  int64_t width, bytes;
  bool isAsync;

  /// The thread copies `width` elements at each pair of these places in the tile.
  Shape sidePlaces, depthPlaces;
  /// For each of `sidePlaces`, its address at a depth of 0.
  Values sources;
  /// Values, and the addresses in shared memory where they belong.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> loaded;
};

} // namespace ingot::gemm
