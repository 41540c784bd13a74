// A kernel without a reduction that reads some tensors across their rows. A block reads a square of
// each along the rows, and turns it in shared memory, so that loads and stores both coalesce.

#include "compiler/codegen/body/Elementwise.h"
#include "compiler/codegen/cuda/BlockKernel.h"
#include "compiler/codegen/cuda/ThreadLoop.h"

using namespace mlir;

namespace ingot {

constexpr int64_t tileSize = threadsPerWarp;
constexpr int64_t warpsPerBlock = plan::threadsPerBlock / threadsPerWarp;
/// With shorter rows or columns, too many threads would be idle, and the caches do the work.
constexpr int64_t minExtent = tileSize / 2;
constexpr size_t maxTiles = 4;

/// The loop along which `load` is contiguous, if that is not the one that a warp spreads over.
static std::optional<size_t> findRowLoop(plan::LoadOp load) {
  std::optional<plan::LinearIndex> index = plan::LinearIndex::match(load.getPosition());
  if (!index || index->strides.empty() || index->strides.back() == 0 || index->strides.back() == 1)
    return std::nullopt;
  const Dim *unit = llvm::find(index->strides, Dim(1));
  return unit == index->strides.end() ? std::nullopt
                                      : std::optional<size_t>(unit - index->strides.begin());
}

namespace {

class TransposeKernel : public BlockKernel {
public:
  TransposeKernel(const GpuKernelContext &context, plan::KernelOp kernel, size_t rowLoop);

  Dim countBlocks() override { return b.select(isTiled, product(grid), plain->countBlocks()); }
  void emit(const Dim &block) override;

private:
  /// Where a load's elements lie in shared memory.
  struct Tile {
    /// The padding spreads a column over all banks.
    int64_t getPitch() const { return tileSize + llvm::divideCeilSigned(4, elementBytes); }
    Dim locate(const Dim &row, const Dim &column) const {
      return start / elementBytes + column * getPitch() + row;
    }

    plan::LoadOp load;
    int64_t elementBytes;
    int64_t start;
  };

  Shape getPoint(const Shape &square, const Dim &row, const Dim &column) const;
  void fillTiles(const Shape &square);
  void emitPoints(const Shape &square);

  const GpuKernelContext &context;
  GpuBuilder &b;
  Block &body;
  size_t rowLoop;
  Shape extents;
  /// The extents, with those two loops counted in squares.
  Shape grid;
  SmallVector<Tile> tiles;
  int64_t sharedBytes = 0;
  /// Run-time sizes may turn out too small for tiles.
  Value isTiled;
  std::unique_ptr<BlockKernel> plain;
};

TransposeKernel::TransposeKernel(const GpuKernelContext &context, plan::KernelOp kernel,
                                 size_t rowLoop)
    : context(context), b(context.b), body(kernel.getBlock()), rowLoop(rowLoop),
      extents(kernel.getExtentDims()), grid(extents),
      plain(createElementwiseKernel(context, kernel, std::nullopt)) {
  isTiled = b.atMost(minExtent, extents[rowLoop]);
  isTiled = b.both(isTiled, b.atMost(minExtent, extents.back()));
  grid[rowLoop] = b.ceilDiv(extents[rowLoop], tileSize);
  grid.back() = b.ceilDiv(extents.back(), tileSize);
  for (plan::LoadOp load : body.getOps<plan::LoadOp>()) {
    if (findRowLoop(load) != rowLoop || tiles.size() == maxTiles)
      continue;
    Tile &tile = tiles.emplace_back(Tile{load, plan::getElementBytes(load.getType()), sharedBytes});
    sharedBytes += tileSize * tile.getPitch() * tile.elementBytes;
  }
}

Shape TransposeKernel::getPoint(const Shape &square, const Dim &row, const Dim &column) const {
  Shape point = square;
  point[rowLoop] = square[rowLoop] * tileSize + row;
  point.back() = square.back() * tileSize + column;
  return point;
}

/// Beyond the edge it reads the edge again, so that no load waits for a branch.
void TransposeKernel::fillTiles(const Shape &square) {
  Dim row = b.mod(b.getThreadNumber(), tileSize);
  for (int64_t done = 0; done < tileSize; done += warpsPerBlock) {
    Dim column = b.floorDiv(b.getThreadNumber(), tileSize) + done;
    Shape point = getPoint(square, row, column);
    for (size_t loop : {rowLoop, point.size() - 1})
      if (!extents[loop].divideExactly(tileSize))
        point[loop] = b.min(point[loop], extents[loop] - 1);
    for (Tile &tile : tiles) {
      Dim position = plan::LinearIndex::match(tile.load.getPosition())->at(point);
      Value stored = b.load(context.host.at(tile.load.getBuffer()),
                            getMemoryType(tile.load.getType()), position);
      b.store(stored, b.getSharedMemory(sharedBytes), tile.locate(row, column));
    }
  }
}

void TransposeKernel::emitPoints(const Shape &square) {
  Dim column = b.mod(b.getThreadNumber(), tileSize);
  b.loop(0, tileSize, warpsPerBlock, [&](const Dim &done) {
    Dim row = b.floorDiv(b.getThreadNumber(), tileSize) + done;
    Shape point = getPoint(square, row, column);
    Value hasRow = b.less(point[rowLoop], extents[rowLoop]);
    b.when(b.both(hasRow, b.less(point.back(), extents.back())), [&] {
      BodyEmitter emitter(b, context.host, {point});
      for (Operation &op : body) {
        Tile *tile = llvm::find_if(tiles, [&](Tile &other) { return other.load == &op; });
        if (tile == tiles.end()) {
          emitter.emit(&op);
          continue;
        }
        Type element = tile->load.getType();
        Value stored = b.load(b.getSharedMemory(sharedBytes), getMemoryType(element),
                              tile->locate(row, column));
        emitter.define(tile->load, fromMemory(b, stored, element));
      }
    });
  });
}

void TransposeKernel::emit(const Dim &block) {
  auto emitTiled = [&] {
    Shape square = b.delinearize(block, grid);
    fillTiles(square);
    b.barrier();
    emitPoints(square);
    return Values();
  };
  b.branch(isTiled, emitTiled, [&] {
    plain->emit(block);
    return Values();
  });
}

} // namespace

std::unique_ptr<BlockKernel> createTransposeKernel(const GpuKernelContext &context,
                                                   plan::KernelOp kernel) {
  if (isSmall(product(kernel.getExtentDims())))
    return nullptr;
  for (plan::LoadOp load : kernel.getBlock().getOps<plan::LoadOp>())
    if (std::optional<size_t> rowLoop = findRowLoop(load))
      return std::make_unique<TransposeKernel>(context, kernel, *rowLoop);
  return nullptr;
}

} // namespace ingot
