#include "compiler/codegen/cpu/Packing.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

/// Rows this far apart defeat the processor's own prefetching, which stays within a page.
constexpr int64_t farStrideBytes = 1024;
constexpr int64_t prefetchSteps = 8;

Dim Panels::getPosition(CodeBuilder &b, const Dim &step, const Dim &column) const {
  Dim panel = b.floorDiv(column, columns);
  return panel * stride + step * columns + column - panel * columns;
}

/// Swaps ever larger squares across the diagonal. Each shuffle is one or two instructions.
void transposeSquare(CodeBuilder &b, MutableArrayRef<Value> rows) {
  int64_t size = std::ssize(rows);
  for (int64_t side = 1; side < size; side *= 2) {
    SmallVector<int64_t> upperMask;
    SmallVector<int64_t> lowerMask;
    for (int64_t lane = 0; lane < size; ++lane) {
      upperMask.push_back(lane & side ? size + lane - side : lane);
      lowerMask.push_back(lane & side ? size + lane : lane + side);
    }
    for (int64_t row = 0; row < size; ++row) {
      if (row & side)
        continue;
      Value upper = vector::ShuffleOp::create(b, rows[row], rows[row + side], upperMask);
      rows[row + side] = vector::ShuffleOp::create(b, rows[row], rows[row + side], lowerMask);
      rows[row] = upper;
    }
  }
}

/// For a block whose steps are neighbours in memory, as in a transposed matrix.
static void packAcross(CodeBuilder &b, const StridedBlock &block, const Panels &panels,
                       const Dim &firstStep, int64_t lanes) {
  auto columns = b.cover(block.beginColumn, block.endColumn, block.totalColumns, lanes);
  b.forEachVector(columns, [&](const Dim &column, int64_t width) {
    Value source = b.getAddress(block.base, block.type, column * block.columnStride);
    Value target = b.getAddress(panels.base, block.type,
                                panels.getPosition(b, firstStep, column - block.beginColumn));
    Dim inSquares = width == lanes ? b.floorDiv(block.steps, lanes) * lanes : Dim(0);
    b.loop(0, inSquares, lanes, [&](const Dim &step) {
      Values square;
      for (int64_t row = 0; row < lanes; ++row) {
        b.prefetch(source, block.type, block.columnStride * (row + lanes) + step);
        square.push_back(b.load(source, block.type, block.columnStride * row + step, lanes));
      }
      transposeSquare(b, square);
      for (int64_t row = 0; row < lanes; ++row)
        b.store(square[row], target, (step + row) * panels.columns);
    });
    b.loop(inSquares, block.steps, 1, [&](const Dim &step) {
      b.store(b.load(source, block.type, step, width, block.columnStride), target,
              step * panels.columns);
    });
  });
}

void pack(CodeBuilder &b, const StridedBlock &block, const Panels &panels, const Dim &firstStep,
          int64_t lanes) {
  if (block.stepStride == 1 && block.columnStride != 1 && block.columnStride != 0)
    return packAcross(b, block, panels, firstStep, lanes);

  int64_t elementBytes = block.type.getIntOrFloatBitWidth() / 8;
  bool isFar =
      std::abs(block.stepStride.getConstantOr(farStrideBytes)) * elementBytes >= farStrideBytes;
  auto columns = b.cover(block.beginColumn, block.endColumn, block.totalColumns, lanes);
  b.loop(0, block.steps, 1, [&](const Dim &step) {
    b.forEachVector(columns, [&](const Dim &column, int64_t width) {
      Dim position = step * block.stepStride + column * block.columnStride;
      if (isFar)
        b.prefetch(block.base, block.type, position + block.stepStride * prefetchSteps);
      Value vector = b.load(block.base, block.type, position, width, block.columnStride);
      b.store(b.splat(vector, width), panels.base,
              panels.getPosition(b, firstStep + step, column - block.beginColumn));
    });
  });
}

} // namespace ingot
