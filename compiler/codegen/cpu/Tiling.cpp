#include "compiler/codegen/cpu/Tiling.h"

#include "dialects/plan/PlanOps.h"

#include <cmath>

namespace ingot {

using plan::estimate;

/// Each row of a tile takes an address register.
constexpr int64_t maxTileRows = 8;
constexpr int64_t maxTileVectors = 4;
/// Two multiply-add units with a latency of four cycles need this many independent sums.
constexpr double sumsInFlight = 8;

constexpr int64_t maxDepthBytes = 1536;
constexpr int64_t packedBytes = int64_t{192} << 10;
constexpr int64_t partialResultBytes = int64_t{256} << 10;

/// Tasks are made smaller until there are this many, unless packing or starting them would show.
constexpr double wantedTasks = 16;
constexpr double minProductsPerTask = 1 << 18;
constexpr double maxProductsPerTask = 1 << 23;
constexpr int64_t minBlockRows = 64;
constexpr int64_t minBlockColumns = 64;

static double countParts(double size, int64_t part) {
  return std::ceil(size / static_cast<double>(part));
}

/// The least multiple of `granule` that cuts `size` into no more parts than `limit` does.
static int64_t balance(const Dim &size, int64_t limit, int64_t granule) {
  limit = std::max(limit / granule, int64_t{1}) * granule;
  if (size.getConstantOr(0) <= 0)
    return limit;
  int64_t whole = size.getConstantTerm();
  int64_t even = llvm::divideCeilSigned(whole, llvm::divideCeilSigned(whole, limit));
  return llvm::divideCeilSigned(even, granule) * granule;
}

static void chooseTile(Tiling &tiling, const ProductShape &shape, const VectorUnit &unit) {
  // A run-time size is taken to be large, so that no tile is favoured for dividing it.
  auto getSize = [](const Dim &size) { return static_cast<double>(size.getConstantOr(100800)); };
  double best = INFINITY;
  for (int64_t vectors = 1; vectors <= maxTileVectors; ++vectors) {
    for (int64_t rows = 1; rows <= maxTileRows; ++rows) {
      if (rows * vectors + vectors + 1 > unit.registers)
        break;
      // Loads from the panel come from further away than those of the rows.
      auto sums = static_cast<double>(rows * vectors);
      auto loads = static_cast<double>(rows + 3 * vectors);
      double cost = countParts(getSize(shape.rows), rows) *
                    countParts(getSize(shape.columns), vectors * tiling.lanes) *
                    (std::max(sums, sumsInFlight) + loads / 4);
      if (cost < best)
        std::tie(best, tiling.tileRows, tiling.tileVectors) = std::tuple(cost, rows, vectors);
    }
  }
}

static void shrinkForThreads(Tiling &tiling, const ProductShape &shape) {
  double rows = estimate(shape.rows);
  double columns = estimate(shape.columns);
  double depth = estimate(shape.outerDepth * shape.innerDepth);
  while (true) {
    double ownRows = std::min(rows, static_cast<double>(tiling.blockRows));
    double ownColumns = std::min(columns, static_cast<double>(tiling.blockColumns));
    double tasks = estimate(shape.repeats) * countParts(rows, tiling.blockRows) *
                   countParts(columns, tiling.blockColumns);
    if (tasks >= wantedTasks || ownRows * ownColumns * depth < 2 * minProductsPerTask)
      return;
    bool canCutRows = ownRows >= 2 * minBlockRows;
    if (ownColumns >= 2 * minBlockColumns && (!canCutRows || 2 * ownColumns >= ownRows))
      tiling.blockColumns = balance(
          shape.columns, static_cast<int64_t>(ownColumns / 2) + tiling.getPanelColumns() - 1,
          tiling.getPanelColumns());
    else if (canCutRows)
      tiling.blockRows = balance(
          shape.rows, static_cast<int64_t>(ownRows / 2) + tiling.tileRows - 1, tiling.tileRows);
    else
      return;
  }
}

Tiling::Tiling(const ProductShape &shape, const VectorUnit &unit)
    : lanes(unit.bytes / shape.elementBytes) {
  chooseTile(*this, shape, unit);

  int64_t maxDepth = maxDepthBytes / shape.elementBytes;
  Dim depth = shape.outerDepth * shape.innerDepth;
  isShallow = depth.getConstantOr(INT64_MAX) <= maxDepth;
  int64_t inner = shape.innerDepth.getConstantOr(0);
  if (isShallow)
    blockDepth = std::max(depth.getConstantTerm(), int64_t{1});
  else if (inner > 0 && inner <= maxDepth)
    blockDepth = inner * balance(shape.outerDepth, maxDepth / inner, 1);
  else
    blockDepth = balance(shape.innerDepth, maxDepth, lanes);

  int64_t columnLimit = packedBytes / (blockDepth * shape.elementBytes);
  blockColumns = balance(shape.columns, std::min<int64_t>(columnLimit, 512), getPanelColumns());
  int64_t rowLimit = isShallow
                         ? static_cast<int64_t>(maxProductsPerTask) / (blockDepth * blockColumns)
                         : partialResultBytes / (blockColumns * shape.elementBytes);
  blockRows = balance(shape.rows, rowLimit, tileRows);
  Tiling wide = *this;
  shrinkForThreads(*this, shape);
  narrowColumns = blockColumns;
  if (shape.rows.isConstant() || blockColumns == wide.blockColumns)
    return;
  double wideTasks =
      estimate(shape.repeats) * countParts(estimate(shape.columns), wide.blockColumns);
  blockColumns = wide.blockColumns;
  blockRows = wide.blockRows;
  rowsForWideBlocks =
      static_cast<int64_t>(wantedTasks / wideTasks * static_cast<double>(blockRows));
}

} // namespace ingot
