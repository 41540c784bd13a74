// A kernel that reads or writes across its innermost loop, in squares that are turned in registers.
// Every access then takes whole vectors, and a block of squares stays in the cache.

#include "compiler/codegen/cpu/TransposeKernel.h"

#include "compiler/codegen/body/Elementwise.h"
#include "compiler/codegen/cpu/Packing.h"

using namespace mlir;

namespace ingot {

constexpr int64_t blockSide = 64;
constexpr int64_t elementsPerTask = 1 << 14;
/// The body is emitted for each row of a square, and a longer one hides the cost of its loads.
constexpr int64_t maxInstructions = 64;

/// The index of a load or a store that has neighbours along `loop` rather than the innermost.
static std::optional<plan::LinearIndex> matchTurnedAccess(Operation *op, size_t loop) {
  if (!isa<plan::LoadOp, plan::StoreOp>(op))
    return std::nullopt;
  std::optional<plan::LinearIndex> index = plan::LinearIndex::match(op->getOperands().back());
  if (!index || index->strides[loop] != 1 || index->strides.back() == 0 ||
      index->strides.back() == 1)
    return std::nullopt;
  return index;
}

static int64_t chooseSide(plan::KernelOp kernel, const VectorUnit &unit) {
  return chooseWidths(BodyCost(kernel.getBlock(), 0), unit).back();
}

std::optional<size_t> findTransposedLoop(plan::KernelOp kernel, const VectorUnit &unit) {
  Shape extents = kernel.getExtentDims();
  if (extents.size() < 2 || kernel.getOrdered() || plan::getReduction(kernel) ||
      BodyCost(kernel.getBlock(), 0).instructions > maxInstructions)
    return std::nullopt;
  int64_t side = chooseSide(kernel, unit);
  auto fillsSquare = [&](const Dim &extent) { return extent.getConstantOr(side) >= side; };
  for (size_t loop = 0; loop + 1 < extents.size(); ++loop)
    if (fillsSquare(extents[loop]) && fillsSquare(extents.back()) &&
        llvm::any_of(kernel.getBlock(),
                     [&](Operation &op) { return matchTurnedAccess(&op, loop).has_value(); }))
      return loop;
  return std::nullopt;
}

namespace {

/// The rows of a square are points of the transposed loop, and its columns of the innermost.
class TransposeEmitter {
public:
  TransposeEmitter(const KernelContext &context, plan::KernelOp kernel, size_t rowLoop)
      : context(context), b(context.b), kernel(kernel), extents(kernel.getExtentDims()),
        rowLoop(rowLoop), columnLoop(extents.size() - 1), side(chooseSide(kernel, context.unit)) {}
  void emit();

private:
  void emitBlock(Shape point);
  void emitRows(Shape point, const Dim &count, ArrayRef<Stretch> columns);
  void emitSquare(const Shape &corner);
  void loadTurned(plan::LoadOp load, const Dim &first, const Dim &stride,
                  MutableArrayRef<BodyEmitter> rows);
  void storeTurned(plan::StoreOp store, const Dim &first, const Dim &stride,
                   MutableArrayRef<BodyEmitter> rows);

  const KernelContext &context;
  CodeBuilder &b;
  plan::KernelOp kernel;
  Shape extents;
  size_t rowLoop, columnLoop;
  int64_t side;
};

void TransposeEmitter::emit() {
  Shape grid = extents;
  Dim blockElements = 1;
  for (size_t loop : {rowLoop, columnLoop}) {
    grid[loop] = b.ceilDiv(extents[loop], blockSide);
    blockElements *= b.min(extents[loop], blockSide);
  }
  Dim blocks = product(grid);
  Dim blocksPerTask = b.ceilDiv(elementsPerTask, blockElements);
  context.emitTasks(b.ceilDiv(blocks, blocksPerTask), 0, [&](const Dim &task, Value) {
    Dim first = task * blocksPerTask;
    b.loop(first, b.min(first + blocksPerTask, blocks), 1, [&](const Dim &number) {
      Shape point = b.delinearize(number, grid);
      point[rowLoop] *= blockSide;
      point[columnLoop] *= blockSide;
      emitBlock(point);
    });
  });
}

void TransposeEmitter::emitBlock(Shape point) {
  auto coverBlock = [&](size_t loop) {
    return b.cover(point[loop], b.min(point[loop] + blockSide, extents[loop]), extents[loop], side);
  };
  SmallVector<Stretch, 3> columns = coverBlock(columnLoop);
  b.forEachVector(coverBlock(rowLoop), [&](const Dim &row, int64_t count) {
    point[rowLoop] = row;
    if (count < side)
      return emitRows(point, count, columns);
    b.forEachVector(columns.front(), [&](const Dim &column, int64_t) {
      point[columnLoop] = column;
      emitSquare(point);
    });
    if (columns.size() > 1)
      emitRows(point, count, columns.back());
  });
}

/// What is left at the edges.
void TransposeEmitter::emitRows(Shape point, const Dim &count, ArrayRef<Stretch> columns) {
  Dim first = point[rowLoop];
  b.loop(first, first + count, 1, [&](const Dim &row) {
    point[rowLoop] = row;
    b.forEachVector(columns, [&](const Dim &column, int64_t lanes) {
      point[columnLoop] = column;
      BodyEmitter(b, context.host, {point, columnLoop, lanes}).emitBlock(kernel.getBlock());
    });
  });
}

void TransposeEmitter::emitSquare(const Shape &corner) {
  std::vector<BodyEmitter> rows;
  rows.reserve(side);
  for (Shape point = corner; std::ssize(rows) < side; point[rowLoop] += 1)
    rows.emplace_back(b, context.host, Lanes{point, columnLoop, side});

  for (Operation &op : kernel.getBlock()) {
    std::optional<plan::LinearIndex> index = matchTurnedAccess(&op, rowLoop);
    if (!index) {
      for (BodyEmitter &row : rows)
        row.emit(&op);
    } else if (auto load = dyn_cast<plan::LoadOp>(op)) {
      loadTurned(load, index->at(corner), index->strides.back(), rows);
    } else {
      storeTurned(cast<plan::StoreOp>(op), index->at(corner), index->strides.back(), rows);
    }
  }
}

void TransposeEmitter::loadTurned(plan::LoadOp load, const Dim &first, const Dim &stride,
                                  MutableArrayRef<BodyEmitter> rows) {
  Value base = context.host.at(load.getBuffer());
  Values square;
  for (int64_t column = 0; column < side; ++column)
    square.push_back(b.load(base, getMemoryType(load.getType()), first + stride * column, side));
  transposeSquare(b, square);
  for (auto [row, stored] : llvm::zip_equal(rows, square))
    row.define(load, fromMemory(b, stored, load.getType()));
}

void TransposeEmitter::storeTurned(plan::StoreOp store, const Dim &first, const Dim &stride,
                                   MutableArrayRef<BodyEmitter> rows) {
  Values square;
  for (BodyEmitter &row : rows)
    square.push_back(
        b.splat(toMemory(b, row.get(store.getValue()), store.getValue().getType()), side));
  transposeSquare(b, square);
  for (int64_t column = 0; column < side; ++column)
    b.store(square[column], context.host.at(store.getBuffer()), first + stride * column);
}

} // namespace

void emitTransposeKernel(const KernelContext &context, plan::KernelOp kernel, size_t loop) {
  TransposeEmitter(context, kernel, loop).emit();
}

} // namespace ingot
