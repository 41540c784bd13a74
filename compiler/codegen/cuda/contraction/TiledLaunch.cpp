// Each block makes one tile of sums. It steps through the depth with a ring of stages in shared
// memory: while its warps multiply one, the others are being filled. Likewise a warp loads the next
// slice's fragments while it multiplies the present ones, so a step needs a single barrier.
//
// The sums then pass through shared memory, so that the epilogue walks along rows in any tiling.

#include "compiler/codegen/cuda/contraction/TiledLaunch.h"

#include "compiler/codegen/cuda/contraction/Instructions.h"
#include "compiler/codegen/cuda/contraction/TileCopier.h"
#include "compiler/codegen/cuda/contraction/WarpProduct.h"

using namespace mlir;

namespace ingot::gemm {

/// Blocks go through a wide product in bands of this many tiles, column by column. Those that run
/// together then share both factors in the cache.
constexpr int64_t tilesPerBand = 8;

namespace {

/// Where a block's tile starts.
struct Origin {
  Dim batch, row, column;
};

class BlockEmitter {
public:
  BlockEmitter(const GpuKernelContext &context, const Problem &problem, const Tiling &tiling,
               const Origin &origin);

  void emit() { emitEpilogue(emitSteps()); }

private:
  Dim getOwnDepth();
  Value getStage(const Dim &step);
  void startCopies(const Dim &step);
  void finishCopies();
  void awaitNextStage();
  Values emitSteps();
  Values emitStep(const Dim &step, Values fragments, Values sums);

  void emitEpilogue(ValueRange sums);
  void finishRows(Value sums, int64_t pitch, const Dim &firstRow, int64_t rows);
  Lanes findLanes(const Dim &row, const Dim &vector, int64_t width);

  GpuBuilder &b;
  const HostValues &host;
  const Problem &problem;
  const Tiling &tiling;
  const Tile &tile;
  Origin origin;
  Dim depth;

  SharedTile leftTile, rightTile;
  TileCopier leftCopier, rightCopier;
  /// Where the warp's part starts in the tile.
  Dim warpRow, warpColumn;
  std::unique_ptr<WarpProduct> warp;
};

} // namespace

BlockEmitter::BlockEmitter(const GpuKernelContext &context, const Problem &problem,
                           const Tiling &tiling, const Origin &origin)
    : b(context.b), host(context.host), problem(problem), tiling(tiling), tile(tiling.tile),
      origin(origin), depth(getOwnDepth()),
      leftTile(tiling, problem.left, problem.factorType, tile.rows, 0),
      rightTile(tiling, problem.right, problem.factorType, tile.columns, leftTile.getEnd()),
      leftCopier(b, tiling, problem.left, leftTile,
                 {host.at(problem.left.buffer), origin.batch, origin.row, depth}),
      rightCopier(b, tiling, problem.right, rightTile,
                  {host.at(problem.right.buffer), origin.batch, origin.column, depth}) {
  Dim number = b.floorDiv(b.getThreadNumber(), threadsPerWarp);
  int64_t warpsPerRow = tile.columns / tile.warpColumns;
  warpRow = b.floorDiv(number, warpsPerRow) * tile.warpRows;
  warpColumn = b.mod(number, warpsPerRow) * tile.warpColumns;
  WarpPart left{leftTile, warpRow, tile.warpRows};
  WarpPart right{rightTile, warpColumn, tile.warpColumns};
  warp = tiling.usesTensorCores ? createTensorCoreProduct(b, left, right)
                                : createFmaProduct(b, left, right, problem.sumType);
}

Dim BlockEmitter::getOwnDepth() {
  const plan::Contraction &contraction = problem.contraction;
  plan::ReduceOp reduce = contraction.reduce;
  if (!reduce.getTotal())
    return problem.depth;
  Dim part = b.delinearize(origin.batch, contraction.getExtents(contraction.batches)).front();
  Shape extents = reduce.getExtentDims();
  extents.front() = b.min(extents.front(), Dim(reduce.getTotal()) - part * extents.front());
  return product(extents);
}

//===--- The steps through the depth -------------------------------------------------------===//

Value BlockEmitter::getStage(const Dim &step) {
  int64_t elements = rightTile.getEnd();
  Type type = problem.factorType;
  Value ring = b.getSharedMemory(tiling.stages * elements * plan::getElementBytes(type));
  return b.getAddress(ring, type, b.mod(step, tiling.stages) * elements);
}

void BlockEmitter::startCopies(const Dim &step) {
  Value stage = getStage(step);
  leftCopier.start(step, stage);
  rightCopier.start(step, stage);
  if (tiling.hasAsyncCopies)
    commitCopies(b);
}

void BlockEmitter::finishCopies() {
  leftCopier.finish();
  rightCopier.finish();
}

/// After this, the oldest of the stages that were being filled can be read, and the one that was
/// being read can be filled.
void BlockEmitter::awaitNextStage() {
  if (tiling.hasAsyncCopies)
    awaitCopies(b, tiling.stages - 2);
  b.barrier();
}

Values BlockEmitter::emitSteps() {
  for (int64_t step : llvm::seq(tiling.stages - 1)) {
    startCopies(step);
    finishCopies();
  }
  awaitNextStage();

  Values initial = warp->loadFragments(getStage(0), 0);
  size_t fragments = initial.size();
  initial.append(warp->createZeros());
  Values last = b.loop(
      0, b.ceilDiv(depth, tiling.depth), 1, initial, [&](const Dim &step, ValueRange carried) {
        return emitStep(step, carried.take_front(fragments), carried.drop_front(fragments));
      });
  // The last steps have started to fill stages with zeros, where the epilogue needs the memory.
  if (tiling.hasAsyncCopies)
    awaitCopies(b, 0);
  return Values(ArrayRef(last).drop_front(fragments));
}

/// Returns the first fragments of the next step, and then the sums.
Values BlockEmitter::emitStep(const Dim &step, Values fragments, Values sums) {
  Value stage = getStage(step);
  int64_t slice = warp->getSliceDepth();
  for (int64_t next = slice; next < tiling.depth; next += slice) {
    Values present = std::exchange(fragments, warp->loadFragments(stage, next));
    if (next == slice)
      startCopies(step + tiling.stages - 1);
    sums = warp->accumulate(present, sums);
  }
  finishCopies();
  awaitNextStage();
  Values carried = warp->loadFragments(getStage(step + 1), 0);
  carried.append(warp->accumulate(fragments, sums));
  return carried;
}

//===--- The epilogue ----------------------------------------------------------------------===//

void BlockEmitter::emitEpilogue(ValueRange sums) {
  int64_t sumBytes = plan::getElementBytes(problem.sumType);
  int64_t pitch = tile.columns + warp->getRowPadding() / sumBytes;
  int64_t rows = tile.rows;
  while (rows * pitch * sumBytes > tiling.maxSharedBytes)
    rows /= 2;
  Value shared = b.getSharedMemory(rows * pitch * sumBytes);

  b.loop(0, tile.rows / rows, 1, [&](const Dim &round) {
    b.barrier();
    Value isOwn = rows == tile.rows ? b.condition(true) : b.equal(b.floorDiv(warpRow, rows), round);
    b.when(isOwn, [&] {
      Dim corner = b.mod(warpRow, rows) * pitch + warpColumn;
      warp->visitSums(sums, [&](Value vector, const Dim &row, const Dim &column) {
        storeAligned(b, vector, advance(b, shared, problem.sumType, corner + row * pitch + column));
      });
    });
    b.barrier();
    finishRows(shared, pitch, origin.row + round * rows, rows);
  });
}

/// Runs the rest of the kernel on those of `rows` rows of `sums` that the product has.
void BlockEmitter::finishRows(Value sums, int64_t pitch, const Dim &firstRow, int64_t rows) {
  plan::KernelOp kernel = problem.kernel;
  int64_t width = gpuVectorBytes / plan::getElementBytes(problem.sumType);
  while (!kernel.getExtentDims().back().divideExactly(width))
    width /= 2;
  int64_t threadsPerRow = tile.columns / width;
  Dim ownVector = b.mod(b.getThreadNumber(), threadsPerRow);
  Dim vector = b.floorDiv(origin.column, width) + ownVector;

  b.when(b.less(vector * width, problem.columns), [&] {
    Dim ownRow = b.floorDiv(b.getThreadNumber(), threadsPerRow);
    Dim end = b.min(rows, problem.rows - firstRow);
    b.loop(ownRow, end, tile.countThreads() / threadsPerRow, [&](const Dim &row) {
      BodyEmitter body(b, host, findLanes(firstRow + row, vector, width));
      body.define(problem.contraction.reduce->getResult(0),
                  b.load(sums, problem.sumType, row * pitch + ownVector * width, width));
      body.emitBlock(kernel.getBlock());
    });
  });
}

/// The points of the kernel in a row of the product, and in its `vector`th `width` columns.
Lanes BlockEmitter::findLanes(const Dim &row, const Dim &vector, int64_t width) {
  const plan::Contraction &contraction = problem.contraction;
  Shape extents = plan::getEnclosingExtents(contraction.reduce);
  extents.back() = b.floorDiv(extents.back(), width);
  Shape point(extents.size());
  auto place = [&](ArrayRef<size_t> loops, const Dim &number) {
    Shape own = llvm::map_to_vector<4>(loops, [&](size_t loop) { return extents[loop]; });
    for (auto [loop, position] : llvm::zip_equal(loops, b.delinearize(number, own)))
      point[loop] = position;
  };
  place(contraction.batches, origin.batch);
  place(contraction.rows, row);
  place(contraction.columns, vector);
  point.back() *= width;
  return {point, point.size() - 1, width};
}

//===--- The launch ------------------------------------------------------------------------===//

static Origin findOrigin(GpuBuilder &b, const Problem &problem, const Tile &tile, const Dim &down,
                         const Dim &across) {
  Dim number = b.getBlockNumber();
  Dim batch = 0;
  if (problem.batches != 1) {
    batch = b.floorDiv(number, down * across);
    number = b.mod(number, down * across);
  }
  if (across.getConstantOr(INT64_MAX) <= tilesPerBand)
    return {batch, b.floorDiv(number, across) * tile.rows, b.mod(number, across) * tile.columns};

  Dim firstOfBand = b.floorDiv(number, across * tilesPerBand) * tilesPerBand;
  Dim withinBand = b.mod(number, across * tilesPerBand);
  Dim height =
      down.divideExactly(tilesPerBand) ? tilesPerBand : b.min(down - firstOfBand, tilesPerBand);
  return {batch, (firstOfBand + b.mod(withinBand, height)) * tile.rows,
          b.floorDiv(withinBand, height) * tile.columns};
}

Dim countBlocks(GpuBuilder &b, const Problem &problem, const Tile &tile) {
  Dim down = b.ceilDiv(problem.rows, tile.rows);
  return problem.batches * down * b.ceilDiv(problem.columns, tile.columns);
}

void emitTiledLaunch(const GpuKernelContext &context, const Problem &problem,
                     const Tiling &tiling) {
  GpuBuilder &b = context.b;
  const Tile &tile = tiling.tile;
  Dim down = b.ceilDiv(problem.rows, tile.rows);
  Dim across = b.ceilDiv(problem.columns, tile.columns);
  LaunchShape shape{countBlocks(b, problem, tile), tile.countThreads(), tiling.minResidentBlocks};
  context.emitLaunch(shape, [&] {
    BlockEmitter(context, problem, tiling, findOrigin(b, problem, tile, down, across)).emit();
  });
}

} // namespace ingot::gemm
