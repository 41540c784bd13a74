// Which pixels of a stencil are computed together, and in which order they meet their taps.
#pragma once

#include "compiler/codegen/cpu/VectorUnit.h"
#include "dialects/plan/Stencil.h"

namespace ingot {

/// One tap of one pixel of a tile.
struct StencilStep {
  /// The pixel's number in the tile, in row-major order.
  int64_t cell;
  /// For each loop of the kernel and of its reduction, from the tile's first tap.
  llvm::SmallVector<int64_t> shifts;
};

/// Neighbouring pixels keep a vector of channels each in registers. The innermost loops of the
/// reduction are unrolled, so that what several pixels need is loaded once.
class StencilTile {
public:
  StencilTile(plan::KernelOp kernel, const plan::Stencil &stencil, const VectorUnit &unit);

  /// For a tile of that size, in the order in which the input lies in memory.
  std::vector<StencilStep> getSteps(int64_t rowCount, int64_t pixelCount) const;

  /// Rows run along the loop before `pixelLoop`, and the input's channels along the one after it.
  size_t pixelLoop;
  int64_t rows = 1;
  int64_t pixels = 1;
  /// Of the input.
  int64_t channels;
  /// The extents of the unrolled loops.
  llvm::SmallVector<int64_t> taps;

private:
  struct Loads {
    int64_t count = 0;
    int64_t mostAtOnce = 0;
  };

  Loads countLoads(llvm::ArrayRef<StencilStep> steps) const;
  void chooseSize(plan::KernelOp kernel, int64_t registers);

  size_t loops;
  /// For each load of the reduction, the input first: a guess at its strides.
  std::vector<llvm::SmallVector<double>> strides;
};

} // namespace ingot
