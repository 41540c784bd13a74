// The register-tiled kernel behind matmul, batch matmul and all three convolutions. The left factor
// is read where it lies, through one address for each row of a tile, so windows are never copied
// out. A finished strip of tiles goes through the epilogue while it is in the first-level cache.

#include "compiler/codegen/body/Elementwise.h"
#include "compiler/codegen/cpu/Kernels.h"
#include "compiler/codegen/cpu/Packing.h"
#include "compiler/codegen/cpu/Tiling.h"

#include <numeric>

using namespace mlir;

namespace ingot {

constexpr int64_t cacheLineBytes = 64;
/// Steps this far apart compete for a few sets of the cache, so a tile's rows are copied first.
constexpr int64_t conflictingStrideBytes = 512;
constexpr int64_t maxPrefetchesPerTile = 16;
/// A long depth is unrolled by this much.
constexpr int64_t stepsPerRound = 4;
constexpr double minStreamElements = 1 << 18;

namespace {

struct Span {
  Dim begin, end;
  Dim getSize() const { return end - begin; }
};

/// Some of a kernel's loops, walked as one.
struct LoopGroup {
  void add(size_t loop, const Dim &extent) {
    loops.push_back(loop);
    extents.push_back(extent);
  }
  Dim getSize() const { return product(extents); }
  /// `point` with these loops at their `number`th point.
  Shape place(CodeBuilder &b, Shape point, const Dim &number) const {
    for (auto [loop, position] : llvm::zip_equal(loops, b.delinearize(number, extents)))
      point[loop] = position;
    return point;
  }

  SmallVector<size_t> loops;
  Shape extents;
};

/// The part of the product that is packed at one time. The depth is all the reduction's loops:
/// `outer` counts the points of all but the innermost, which is `inner`.
struct ProductBlock {
  Shape point;
  Span rows, columns, outer, inner;
  Value isFirst, isLast;
};

/// A tensor that the epilogue walks through once, and that is too large for the cache.
struct Stream {
  Value buffer;
  Type type;
  plan::LinearIndex index;
};

std::vector<Stream> findStreams(plan::KernelOp kernel) {
  std::vector<Stream> streams;
  if (kernel.getOrdered() || plan::estimate(product(kernel.getExtentDims())) < minStreamElements)
    return streams;
  auto add = [&](Value buffer, Type type, Value position) {
    std::optional<plan::LinearIndex> index = plan::LinearIndex::match(position);
    bool isNew =
        llvm::none_of(streams, [&](const Stream &other) { return other.buffer == buffer; });
    if (isNew && index && index->strides.back() == 1 && !llvm::is_contained(index->strides, 0))
      streams.push_back({buffer, type, *index});
  };
  for (auto load : kernel.getBlock().getOps<plan::LoadOp>())
    add(load.getBuffer(), load.getType(), load.getPosition());
  for (auto store : kernel.getBlock().getOps<plan::StoreOp>())
    add(store.getBuffer(), store.getValue().getType(), store.getPosition());
  return streams;
}

class ContractionEmitter {
public:
  ContractionEmitter(const KernelContext &context, plan::KernelOp kernel,
                     const plan::Contraction &contraction);
  void emit();

private:
  ProductShape describe();
  int64_t layOutScratch(Value scratch);
  Span cut(const Dim &begin, const Dim &size, const Dim &total);
  void emitTask(const Shape &point, const Span &rows, const Span &columns);
  void emitBlocks(ProductBlock block);
  void packRight(const ProductBlock &block);
  void emitStrip(const ProductBlock &block, const Dim &firstRow);
  Values locateRows(const ProductBlock &block, const Dim &firstRow);
  Values forEachStep(const ProductBlock &block, ValueRange carried,
                     function_ref<Values(const Dim &step, const Dim &left, ValueRange)> body);
  Values multiplyTile(const ProductBlock &block, ValueRange rowAddresses, Value panel);
  void saveTile(const ProductBlock &block, ValueRange sums, Value results);
  void emitEpilogue(const ProductBlock &block, const Dim &firstRow, Value results);
  void prefetchNextBlock(const ProductBlock &block, const Dim &firstRow, const Dim &column);
  void prefetchEpilogue(const ProductBlock &block, const Dim &firstRow, const Dim &column);

  void prefetchPanel(Value buffer, Type element, const Dim &position);

  const KernelContext &context;
  CodeBuilder &b;
  plan::KernelOp kernel;
  const plan::Contraction &contraction;
  plan::ReduceOp reduce;
  Type type;
  Shape extents;
  /// The loops other than rows and the innermost: those that threads share, and the rest.
  LoopGroup shared, ordered, rows;
  /// How many consecutive rows must go to one thread.
  Dim rowsTogether = 1;
  std::optional<Tiling> tiling;
  bool copiesLeft = false;
  std::vector<Stream> streams;

  // The parts of a thread's scratch memory.
  Panels panels{};
  Value partialResults, leftOffsets, leftCopy;
};

ContractionEmitter::ContractionEmitter(const KernelContext &context, plan::KernelOp kernel,
                                       const plan::Contraction &contraction)
    : context(context), b(context.b), kernel(kernel), contraction(contraction),
      reduce(contraction.reduce), type(reduce.getType(0)), extents(kernel.getExtentDims()),
      streams(findStreams(kernel)) {
  size_t parallelLoops = plan::countParallelLoops(kernel);
  for (size_t loop = 0; loop + 1 < extents.size(); ++loop) {
    bool isRow = llvm::is_contained(contraction.rows, loop);
    (isRow ? rows : loop < parallelLoops ? shared : ordered).add(loop, extents[loop]);
    if (isRow && loop >= parallelLoops)
      rowsTogether *= extents[loop];
  }
  tiling.emplace(describe(), context.unit);

  int64_t stepBytes = contraction.left.index.strides.back().getConstantOr(conflictingStrideBytes) *
                      plan::getElementBytes(type);
  copiesLeft = std::abs(stepBytes) >= conflictingStrideBytes &&
               tiling->blockColumns >= 4 * tiling->getPanelColumns();
}

ProductShape ContractionEmitter::describe() {
  Shape depth = reduce.getExtentDims();
  Dim inner = depth.pop_back_val();
  return {shared.getSize(), rows.getSize(), extents.back(),
          product(depth),   inner,          plan::getElementBytes(type)};
}

/// Returns the size, and finds the parts if `scratch` is given.
int64_t ContractionEmitter::layOutScratch(Value scratch) {
  int64_t used = 0;
  auto take = [&](int64_t count, Type element) {
    int64_t offset = used;
    used +=
        static_cast<int64_t>(llvm::alignTo(count * plan::getElementBytes(element), cacheLineBytes));
    return scratch ? b.getAddress(scratch, b.getI8Type(), offset) : Value();
  };
  // The extra step keeps the panels out of each other's sets of the cache.
  panels.columns = tiling->getPanelColumns();
  panels.stride = (tiling->blockDepth + 1) * panels.columns;
  panels.base = take(panels.stride * tiling->blockColumns / panels.columns, type);
  int64_t keptRows = tiling->isShallow ? tiling->tileRows : tiling->blockRows;
  partialResults = take(keptRows * tiling->blockColumns, type);
  leftOffsets = take(tiling->blockDepth, b.getI64Type());
  leftCopy = take(tiling->blockDepth * tiling->tileRows, type);
  return used;
}

/// One of the pieces of `size` that a non-empty `total` is cut into.
Span ContractionEmitter::cut(const Dim &begin, const Dim &size, const Dim &total) {
  if (total.divideExactly(size))
    return {begin, begin + size};
  if (getKnownCondition(b.atMost(total, size)) == true)
    return {0, total};
  return {begin, b.min(begin + size, total)};
}

void ContractionEmitter::emit() {
  Dim rowCount = rows.getSize();
  Dim columnCount = extents.back();
  Dim granule = kernel.getOrdered() ? rowsTogether : Dim(tiling->tileRows);
  Dim evenRows = b.ceilDiv(rowCount, b.ceilDiv(rowCount, tiling->blockRows));
  Dim taskRows = b.ceilDiv(evenRows, granule) * granule;
  Dim taskColumns = kernel.getOrdered() ? columnCount
                                        : b.select(b.less(rowCount, tiling->rowsForWideBlocks),
                                                   tiling->narrowColumns, tiling->blockColumns);
  Shape grid{shared.getSize(), b.ceilDiv(columnCount, taskColumns), b.ceilDiv(rowCount, taskRows)};

  context.emitTasks(product(grid), layOutScratch({}), [&](const Dim &task, Value scratch) {
    layOutScratch(scratch);
    Shape cell = b.delinearize(task, grid);
    Span ownColumns = cut(cell[1] * taskColumns, taskColumns, columnCount);
    Span ownRows = cut(cell[2] * taskRows, taskRows, rowCount);
    emitTask(shared.place(b, Shape(extents.size(), 0), cell[0]), ownRows, ownColumns);
  });
}

void ContractionEmitter::emitTask(const Shape &point, const Span &ownRows, const Span &ownColumns) {
  if (!kernel.getOrdered())
    return emitBlocks({point, ownRows, ownColumns});
  // Rows and columns that add to the same elements stay in one task, however many they are.
  b.loop(0, ordered.getSize(), 1, [&](const Dim &number) {
    Shape inner = ordered.place(b, point, number);
    b.loop(0, extents.back(), tiling->blockColumns, [&](const Dim &column) {
      Span columns = cut(column, tiling->blockColumns, extents.back());
      if (tiling->isShallow)
        return emitBlocks({inner, ownRows, columns});
      b.loop(ownRows.begin, ownRows.end, tiling->blockRows, [&](const Dim &row) {
        emitBlocks({inner, {row, b.min(row + tiling->blockRows, ownRows.end)}, columns});
      });
    });
  });
}

/// Walks the depth. Even if there is none, one block runs, for the sake of the epilogue.
void ContractionEmitter::emitBlocks(ProductBlock block) {
  Shape depth = getReducedExtents(b, reduce, block.point);
  Dim inner = depth.pop_back_val();
  Dim outer = product(depth);
  Dim innerStep = tiling->isShallow ? inner : b.min(inner, tiling->blockDepth);
  Dim outerStep = tiling->isShallow ? outer : b.floorDiv(tiling->blockDepth, innerStep);
  Shape grid{1, 1};
  if (!tiling->isShallow)
    grid = {b.max(b.ceilDiv(outer, outerStep), 1), b.max(b.ceilDiv(inner, innerStep), 1)};

  b.loop(0, product(grid), 1, [&](const Dim &number) {
    Shape cell = b.delinearize(number, grid);
    block.outer = {cell[0] * outerStep, b.min((cell[0] + 1) * outerStep, outer)};
    block.inner = {cell[1] * innerStep, b.min((cell[1] + 1) * innerStep, inner)};
    if (outer == 1)
      block.outer = {0, 1};
    if (inner.getConstantOr(0) > 0)
      block.inner = cut(block.inner.begin, innerStep, inner);
    block.isFirst = b.equal(number, 0);
    block.isLast = b.equal(number + 1, product(grid));
    packRight(block);
    b.loop(block.rows.begin, block.rows.end, tiling->tileRows,
           [&](const Dim &row) { emitStrip(block, row); });
  });
}

/// Also notes where the left factor is at each point of the depth's outer loops.
void ContractionEmitter::packRight(const ProductBlock &block) {
  const plan::LinearIndex &left = contraction.left.index;
  const plan::LinearIndex &right = contraction.right.index;
  Shape outerExtents = reduce.getExtentDims();
  outerExtents.pop_back();

  b.loop(block.outer.begin, block.outer.end, 1, [&](const Dim &outer) {
    Shape depthPoint = b.delinearize(outer, outerExtents);
    depthPoint.push_back(block.inner.begin);
    Shape point = block.point;
    point.append(depthPoint);
    Dim own = outer - block.outer.begin;
    b.store(b.ramp(b.getI64Type(), left.at(point) - left.at(block.point), 0, 1), leftOffsets, own);

    Value base = b.getAddress(context.host.at(contraction.right.buffer), type, right.at(point));
    pack(b,
         {base, type, block.inner.getSize(), right.strides.back(),
          right.strides[extents.size() - 1], block.columns.begin, block.columns.end,
          extents.back()},
         panels, own * block.inner.getSize(), tiling->lanes);
  });
}

/// `body` gets the step's number within the block, and the left factor's offset there.
Values
ContractionEmitter::forEachStep(const ProductBlock &block, ValueRange carried,
                                function_ref<Values(const Dim &, const Dim &, ValueRange)> body) {
  Dim steps = block.inner.getSize();
  return b.loop(0, block.outer.getSize(), 1, carried, [&](const Dim &outer, ValueRange sofar) {
    Value noted = b.load(leftOffsets, b.getI64Type(), outer);
    Dim offset(arith::IndexCastOp::create(b, b.getIndexType(), noted));
    auto round = [&](const Dim &inner, ValueRange values) {
      return body(outer * steps + inner, offset + inner * contraction.left.index.strides.back(),
                  values);
    };

    bool isLong = steps.getConstantOr(INT64_MAX) >= 8 * stepsPerRound;
    Dim unrolled = isLong ? b.floorDiv(steps, stepsPerRound) * stepsPerRound : Dim(0);
    Values most = b.loop(0, unrolled, stepsPerRound, sofar, [&](const Dim &first, Values values) {
      for (int64_t step = 0; step < stepsPerRound; ++step)
        values = round(first + step, values);
      return values;
    });
    return b.loop(unrolled, steps, 1, most, round);
  });
}

/// A tile that reaches past the last row repeats that row, and the results are dropped.
Values ContractionEmitter::locateRows(const ProductBlock &block, const Dim &firstRow) {
  bool isWhole = block.rows.getSize().divideExactly(tiling->tileRows).has_value();
  Values addresses;
  for (int64_t own = 0; own < tiling->tileRows; ++own) {
    Dim row = isWhole || own == 0 ? firstRow + own : b.min(firstRow + own, block.rows.end - 1);
    Dim position = contraction.left.index.at(rows.place(b, block.point, row));
    Value address = b.getAddress(context.host.at(contraction.left.buffer), type, position);
    addresses.push_back(b.pin(address));
  }
  return addresses;
}

Values ContractionEmitter::multiplyTile(const ProductBlock &block, ValueRange rowAddresses,
                                        Value panel) {
  auto multiply = [&](const Dim &step, const Dim &left, ValueRange sums) {
    Values right;
    for (int64_t vector = 0; vector < tiling->tileVectors; ++vector)
      right.push_back(
          b.load(panel, type, step * panels.columns + vector * tiling->lanes, tiling->lanes));
    Values next;
    for (int64_t row = 0; row < tiling->tileRows; ++row) {
      Value element = copiesLeft ? b.load(leftCopy, type, step * tiling->tileRows + row)
                                 : b.load(rowAddresses[row], type, left);
      for (Value vector : right)
        next.push_back(b.multiplyAdd(element, vector, sums[next.size()]));
    }
    return next;
  };
  Values zeros(tiling->tileRows * tiling->tileVectors,
               b.number(getVectorType(type, tiling->lanes), 0));
  return forEachStep(block, zeros, multiply);
}

void ContractionEmitter::saveTile(const ProductBlock &block, ValueRange sums, Value results) {
  auto save = [&](bool adds) {
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      int64_t position =
          i / tiling->tileVectors * tiling->blockColumns + i % tiling->tileVectors * tiling->lanes;
      Value sum = sums[i];
      if (adds)
        sum = arith::AddFOp::create(b, sum, b.load(results, type, position, tiling->lanes));
      b.store(sum, results, position);
    }
  };
  b.when(block.isFirst, [&] { save(/*adds=*/false); });
  b.when(b.negate(block.isFirst), [&] { save(/*adds=*/true); });
}

/// Packing would wait for memory with nothing else to do, so each tile asks for its share of the
/// next block while it multiplies.
void ContractionEmitter::prefetchNextBlock(const ProductBlock &block, const Dim &firstRow,
                                           const Dim &column) {
  const plan::LinearIndex &right = contraction.right.index;
  if (tiling->isShallow || reduce.getStaticExtents().size() > 1 ||
      right.strides[extents.size() - 1] != 1)
    return;
  int64_t strips = tiling->blockRows / tiling->tileRows;
  int64_t share =
      std::min(llvm::divideCeilSigned(tiling->blockDepth, strips), maxPrefetchesPerTile);
  Dim strip = b.floorDiv(firstRow - block.rows.begin, tiling->tileRows);
  Shape point = block.point;
  point.back() = column;
  point.push_back(block.inner.end + strip * share);
  b.loop(0, share, 1, [&](const Dim &step) {
    prefetchPanel(contraction.right.buffer, type, right.at(point) + step * right.strides.back());
  });
}

/// An optimizer in the epilogue streams several large tensors, in pieces too short for the
/// processor to foresee.
void ContractionEmitter::prefetchEpilogue(const ProductBlock &block, const Dim &firstRow,
                                          const Dim &column) {
  for (const Stream &stream : streams) {
    for (int64_t row = 0; row < tiling->tileRows; ++row) {
      Shape point = rows.place(b, block.point, firstRow + row);
      point.back() = column;
      prefetchPanel(stream.buffer, stream.type, stream.index.at(point));
    }
  }
}

void ContractionEmitter::prefetchPanel(Value buffer, Type element, const Dim &position) {
  int64_t perLine = cacheLineBytes / plan::getElementBytes(element);
  for (int64_t column = 0; column < panels.columns; column += perLine)
    b.prefetch(context.host.at(buffer), getMemoryType(element), position + column);
}

/// One row of tiles, across all panels.
void ContractionEmitter::emitStrip(const ProductBlock &block, const Dim &firstRow) {
  Values rowAddresses = locateRows(block, firstRow);
  if (copiesLeft)
    forEachStep(block, {}, [&](const Dim &step, const Dim &left, ValueRange) {
      for (int64_t row = 0; row < tiling->tileRows; ++row)
        b.store(b.load(rowAddresses[row], type, left), leftCopy, step * tiling->tileRows + row);
      return Values();
    });

  Dim keptRow = tiling->isShallow ? Dim(0) : firstRow - block.rows.begin;
  Value results = b.getAddress(partialResults, type, keptRow * tiling->blockColumns);
  b.loop(0, b.ceilDiv(block.columns.getSize(), panels.columns), 1, [&](const Dim &panel) {
    Dim column = block.columns.begin + panel * panels.columns;
    prefetchNextBlock(block, firstRow, column);

    b.when(block.isLast, [&] { prefetchEpilogue(block, firstRow, column); });
    Values sums =
        multiplyTile(block, rowAddresses, b.getAddress(panels.base, type, panel * panels.stride));
    saveTile(block, sums, b.getAddress(results, type, panel * panels.columns));
  });
  b.when(block.isLast, [&] { emitEpilogue(block, firstRow, results); });
}

void ContractionEmitter::emitEpilogue(const ProductBlock &block, const Dim &firstRow,
                                      Value results) {
  size_t innermost = extents.size() - 1;
  SmallVector<int64_t, 2> widths =
      chooseWidths(BodyCost(kernel.getBlock(), innermost), context.unit);
  // Blocks of columns must start at a multiple of the widest.
  if (block.columns.begin != 0)
    for (int64_t &width : widths)
      width = std::gcd(width, std::gcd(tiling->blockColumns, tiling->narrowColumns));
  auto columns = b.cover(block.columns.begin, block.columns.end, extents.back(), widths);

  b.loop(firstRow, b.min(firstRow + tiling->tileRows, block.rows.end), 1, [&](const Dim &row) {
    Shape point = rows.place(b, block.point, row);
    b.forEachVector(columns, [&](const Dim &column, int64_t lanes) {
      point.back() = column;
      Dim position = (row - firstRow) * tiling->blockColumns + column - block.columns.begin;
      BodyEmitter body(b, context.host, {point, innermost, lanes});
      body.define(reduce.getResult(0), b.load(results, type, position, lanes));
      body.emitBlock(kernel.getBlock());
    });
  });
}

} // namespace

void emitContractionKernel(const KernelContext &context, plan::KernelOp kernel,
                           const plan::Contraction &contraction) {
  ContractionEmitter(context, kernel, contraction).emit();
}

} // namespace ingot
