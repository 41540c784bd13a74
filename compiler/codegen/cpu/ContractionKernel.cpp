// Shares matmul, batch matmul, all three convolutions and matrix-vector products among tasks. The
// tasks are equal, and of an even number. Neighbours go to the same thread, in every call, so they
// are the ones that share the larger factor's part.

#include "compiler/codegen/cpu/RectifiedVector.h"
#include "compiler/codegen/cpu/TiledProduct.h"

using namespace mlir;

namespace ingot {

/// From so many products on, so many tasks are wanted. Few are made small to start a second thread.
constexpr std::pair<int64_t, int64_t> tasksByProducts[] = {
    {1 << 18, 2}, {1 << 20, 4}, {1 << 22, 8}, {1 << 23, 16}, {1 << 26, 32}};
/// For the sake of this many, tasks may be so thin that each loses a little speed.
constexpr int64_t neededTasks = 4;
/// Fewer rows than this take as long, since they wait for the right factor.
constexpr int64_t rowsThatHideLoads = 4;
/// For this many, a transposed right factor is read faster once for each than it is packed.
constexpr int64_t maxRowsOfDots = 3;

namespace {

/// The strips or the panels of a product.
struct Side {
  Dim count;
  /// What a task should have at most, and at least; and at least if there are few tasks.
  int64_t most, comfortable, tight;
};

class ContractionEmitter {
public:
  ContractionEmitter(const KernelContext &context, plan::KernelOp kernel,
                     const plan::Contraction &contraction, const Dim &rowCount);
  void emit() { kernel.getOrdered() ? emitOrdered() : emitIndependent(); }

private:
  Dim countWantedTasks();
  std::pair<Side, Side> describeSides(const Strips &strips);
  Dim countParts(const Side &side, const Dim &wanted, const Dim &needed);
  std::pair<Dim, Dim> cutInTurn(const Side &first, const Side &second);
  Span getPart(const Dim &part, const Dim &parts, const Dim &count);
  void emitIndependent();
  void emitOrdered();

  const KernelContext &context;
  CodeBuilder &b;
  plan::KernelOp kernel;
  Shape extents;
  Dim rowCount, columnCount, depth;
  Tiling tiling;
  TiledProduct tiles;
  Dim panelCount;
  /// The loops other than rows and the innermost: those that threads share, and the rest.
  LoopGroup shared, ordered;
  /// How many consecutive rows must go to one thread.
  Dim rowsTogether = 1;
};

ContractionEmitter::ContractionEmitter(const KernelContext &context, plan::KernelOp kernel,
                                       const plan::Contraction &contraction, const Dim &rowCount)
    : context(context), b(context.b), kernel(kernel), extents(kernel.getExtentDims()),
      rowCount(rowCount), columnCount(extents.back()),
      depth(product(plan::getReduction(kernel).getExtentDims())),
      tiling(contraction, rowCount, context.unit), tiles(context, kernel, contraction, tiling),
      panelCount(b.ceilDiv(columnCount, tiling.getPanelColumns())) {
  size_t parallelLoops = plan::countParallelLoops(kernel);
  for (size_t loop = 0; loop + 1 < extents.size(); ++loop) {
    if (!llvm::is_contained(contraction.rows, loop))
      (loop < parallelLoops ? shared : ordered).add(loop, extents[loop]);
    else if (loop >= parallelLoops)
      rowsTogether *= extents[loop];
  }
}

/// For all points of the shared loops together.
Dim ContractionEmitter::countWantedTasks() {
  Dim products = shared.getSize() * ordered.getSize() * b.max(rowCount, rowsThatHideLoads) *
                 columnCount * depth;
  Dim wanted = 1;
  for (auto [least, tasks] : tasksByProducts)
    wanted = b.select(b.less(products, least), wanted, tasks);
  return wanted;
}

/// A task pays for what it packs or copies, and for each short piece of a row that it reads in
/// place.
std::pair<Side, Side> ContractionEmitter::describeSides(const Strips &strips) {
  auto inStrips = [&](int64_t rows) { return std::max(rows / tiling.tileRows, int64_t{1}); };
  auto inPanels = [&](int64_t vectors) {
    return std::max(vectors / tiling.tileVectors, int64_t{1});
  };
  Side down{strips.getCount(), tiling.blockStrips, inStrips(24), 1};
  Side across{panelCount, tiling.blockPanels, inPanels(4), 1};
  if (tiling.source == PanelSource::PackedByTask) {
    down = {down.count, down.most, inStrips(128), inStrips(48)};
    across = {across.count, across.most, inPanels(tiling.copiesLeft ? 32 : 16), inPanels(4)};
  } else if (tiling.source == PanelSource::InPlace) {
    across = {across.count, across.most, inPanels(256), inPanels(16)};
  }
  return {down, across};
}

Dim ContractionEmitter::countParts(const Side &side, const Dim &wanted, const Dim &needed) {
  Dim parts = b.max(b.min(wanted, b.floorDiv(side.count, side.comfortable)),
                    b.min(needed, b.floorDiv(side.count, side.tight)));
  parts = b.max(parts, b.ceilDiv(side.count, side.most));
  return b.min(b.select(b.less(1, parts), b.ceilDiv(parts, 2) * 2, 1), side.count);
}

/// The second side is cut only as far as the first cannot be.
std::pair<Dim, Dim> ContractionEmitter::cutInTurn(const Side &first, const Side &second) {
  if (context.isWithinTask())
    return {1, 1};
  Dim wanted = countWantedTasks();
  Dim needed = b.min(wanted, tiling.source == PanelSource::InPlace ? 2 : neededTasks);
  auto cut = [&](const Side &side, const Dim &otherParts) {
    Dim others = shared.getSize() * otherParts;
    return countParts(side, b.ceilDiv(wanted, others), b.ceilDiv(needed, others));
  };
  Dim firstParts = cut(first, b.ceilDiv(second.count, second.most));
  return {firstParts, cut(second, firstParts)};
}

Span ContractionEmitter::getPart(const Dim &part, const Dim &parts, const Dim &count) {
  if (parts == 1)
    return {0, count};
  if (std::optional<Dim> size = parts.isConstant() ? count.divideExactly(parts) : std::nullopt)
    return {part * *size, (part + 1) * *size};
  return {b.floorDiv(part * count, parts), b.floorDiv((part + 1) * count, parts)};
}

void ContractionEmitter::emitIndependent() {
  Strips strips(b, {0, rowCount}, tiling.tileRows);
  auto [down, across] = describeSides(strips);
  // A thread that takes rows reads all of the right factor. One that takes columns reads all of the
  // left, and leaves half of each row in its own cache.
  Value takesRows = b.atMost(2 * depth * columnCount, rowCount * (depth + columnCount));
  auto [rowsFirst, columnsSecond] = cutInTurn(down, across);
  auto [columnsFirst, rowsSecond] = cutInTurn(across, down);
  Dim rowParts = b.select(takesRows, rowsFirst, rowsSecond);
  Dim columnParts = b.select(takesRows, columnsSecond, columnsFirst);
  Shape grid{shared.getSize(), b.select(takesRows, rowParts, columnParts),
             b.select(takesRows, columnParts, rowParts)};

  context.emitTasks(product(grid), tiles.getScratchBytes(), [&](const Dim &task, Value scratch) {
    Shape cell = b.delinearize(task, grid);
    Span ownStrips = getPart(b.select(takesRows, cell[1], cell[2]), rowParts, down.count);
    Span ownPanels = getPart(b.select(takesRows, cell[2], cell[1]), columnParts, across.count);
    tiles.emit(scratch, shared.place(b, Shape(extents.size(), 0), cell[0]), strips, ownStrips,
               ownPanels);
  });
}

/// Rows and columns that add to the same elements stay in one task, however many they are.
void ContractionEmitter::emitOrdered() {
  Side down = describeSides(Strips(b, {0, rowCount}, tiling.tileRows)).first;
  Dim groups = b.floorDiv(rowCount, rowsTogether);
  Dim parts = b.min(cutInTurn(down, {1, 1, 1, 1}).first, groups);
  Shape grid{shared.getSize(), parts};

  Dim tasks = unlessEmpty(b, extents, product(grid));
  context.emitTasks(tasks, tiles.getScratchBytes(), [&](const Dim &task, Value scratch) {
    Shape cell = b.delinearize(task, grid);
    Span own = getPart(cell[1], parts, groups);
    Strips strips(b, {own.begin * rowsTogether, own.end * rowsTogether}, tiling.tileRows);
    Shape point = shared.place(b, Shape(extents.size(), 0), cell[0]);
    b.loop(0, ordered.getSize(), 1, [&](const Dim &number) {
      tiles.emit(scratch, ordered.place(b, point, number), strips, {0, strips.getCount()},
                 {0, panelCount});
    });
  });
}

} // namespace

void emitContractionKernel(const KernelContext &context, plan::KernelOp kernel,
                           const plan::Contraction &contraction) {
  CodeBuilder &b = context.b;
  Dim rows = product(contraction.getExtents(contraction.rows));
  auto emitTiles = [&](const Dim &count) {
    ContractionEmitter(context, kernel, contraction, count).emit();
  };
  // A batch that turns out to be small gets the code that a static one of its size would.
  auto emitUpTo = [&](int64_t fewRows, function_ref<void()> emitFew) {
    Value isFew = fewRows == 1 ? b.equal(rows, 1) : b.atMost(rows, fewRows);
    b.when(isFew, emitFew);
    b.when(b.negate(isFew), [&] { emitTiles(rows); });
  };
  bool isBatch = contraction.rows.size() == 1 && rows.getTerms().size() == 1 &&
                 rows.getTerms().front().coefficient == 1;
  if (kernel.getOrdered() || !(rows.isConstant() || isBatch))
    return emitTiles(rows);

  if (isRectifiedVectorProduct(contraction))
    return emitUpTo(1, [&] { emitRectifiedVectorProduct(context, kernel, contraction); });
  if (Tiling(contraction, rows, context.unit).source != PanelSource::PackedByTask)
    return emitTiles(rows);
  if (contraction.hasPlainRightRows())
    return emitUpTo(1, [&] { emitTiles(1); });
  if (contraction.left.index.strides.back() == 1 && contraction.right.index.strides.back() == 1)
    return emitUpTo(maxRowsOfDots, [&] { emitLoopKernel(context, kernel); });
  emitTiles(rows);
}

} // namespace ingot
