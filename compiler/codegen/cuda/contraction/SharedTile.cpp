#include "compiler/codegen/cuda/contraction/SharedTile.h"

using namespace mlir;

namespace ingot::gemm {

SharedTile::SharedTile(const Tiling &tiling, const Factor &factor, Type type, int64_t side,
                       int64_t start)
    : type(type), side(side), depthInnermost(tiling.keepsDepthInnermost(factor)), start(start),
      pitch(depthInnermost ? tiling.depth : side) {
  int64_t vector = gpuVectorBytes / plan::getElementBytes(type);
  // A warp reads a vector from each of 8 lines, or two from each of 4 where it transposes `f32`.
  if (tiling.usesTensorCores)
    unit = type.isF32() && !depthInnermost ? 2 * vector : vector;
  else
    pitch += vector;
  end = start + pitch * (depthInnermost ? side : tiling.depth);
}

/// What has no effect on the permutation stays a constant, so that few addresses take registers.
Dim SharedTile::permute(GpuBuilder &b, const Dim &line, const Dim &place) const {
  int64_t bankRow = bankRowBytes / plan::getElementBytes(type);
  int64_t period = bankRow / unit;
  int64_t linesPerBankRow = std::max<int64_t>(bankRow / pitch, 1);
  Dim nearLine = line - line.getConstantTerm() / period * period;
  Dim phase = b.floorDiv(b.mod(nearLine, period), linesPerBankRow);

  int64_t far = place.getConstantTerm() / bankRow * bankRow;
  Value near = b.materialize(place - far);
  return Dim(arith::XOrIOp::create(b, near, b.materialize(phase * unit))) + far;
}

Value SharedTile::getAddress(GpuBuilder &b, Value stage, const Dim &alongSide,
                             const Dim &alongDepth) const {
  const Dim &line = depthInnermost ? alongSide : alongDepth;
  const Dim &place = depthInnermost ? alongDepth : alongSide;
  return advance(b, stage, type, start + line * pitch + (unit ? permute(b, line, place) : place));
}

static unsigned countBytes(Type type, int64_t lanes) { return plan::getElementBytes(type) * lanes; }

Value loadAligned(GpuBuilder &b, Value address, Type type, int64_t lanes) {
  b.assumeAligned(address, countBytes(type, lanes));
  return b.load(address, type, 0, lanes);
}

void storeAligned(GpuBuilder &b, Value value, Value address) {
  b.assumeAligned(address, countBytes(getElementTypeOrSelf(value), countLanes(value)));
  b.store(value, address, 0);
}

Value advance(GpuBuilder &b, Value address, Type type, const Dim &distance) {
  int64_t constant = distance.getConstantTerm();
  return b.getAddress(b.getAddress(address, type, distance - constant), type, constant);
}

} // namespace ingot::gemm
