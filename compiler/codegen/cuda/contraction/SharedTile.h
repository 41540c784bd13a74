// Where one step's part of a factor lies in shared memory, so that no warp meets a bank conflict.
#pragma once

#include "compiler/codegen/cuda/contraction/Tiling.h"

namespace ingot::gemm {

/// The bytes of one row of banks.
inline constexpr int64_t bankRowBytes = 128;

/// The tile is made of lines along its side or its depth. Lines for tensor cores are read several
/// at once, so they are permuted in units, each in another way. Other lines are padded.
class SharedTile {
public:
  /// It starts `start` elements into each stage.
  SharedTile(const Tiling &tiling, const Factor &factor, mlir::Type type, int64_t side,
             int64_t start);

  mlir::Type getType() const { return type; }
  int64_t getSide() const { return side; }
  bool isDepthInnermost() const { return depthInnermost; }
  /// Where the next tile of a stage can start.
  int64_t getEnd() const { return end; }

  /// Of an element, in the stage that is at the address `stage`.
  mlir::Value getAddress(GpuBuilder &b, mlir::Value stage, const Dim &alongSide,
                         const Dim &alongDepth) const;

private:
  Dim permute(GpuBuilder &b, const Dim &line, const Dim &place) const;

  mlir::Type type;
  int64_t side;
  bool depthInnermost;
  /// All in elements. There is no unit if lines are padded.
  int64_t start, end, pitch;
  int64_t unit = 0;
};

/// `lanes` elements at an address that is a multiple of their size.
mlir::Value loadAligned(GpuBuilder &b, mlir::Value address, mlir::Type type, int64_t lanes);
void storeAligned(GpuBuilder &b, mlir::Value value, mlir::Value address);

/// Like `b.getAddress`, with the constant last, where it becomes part of an instruction.
mlir::Value advance(GpuBuilder &b, mlir::Value address, mlir::Type type, const Dim &distance);

} // namespace ingot::gemm
