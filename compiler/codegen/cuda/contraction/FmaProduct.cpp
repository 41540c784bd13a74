// Each thread adds an outer product to a tile of sums in its registers, for each element of depth.

#include "compiler/codegen/cuda/contraction/WarpProduct.h"

using namespace mlir;

namespace ingot::gemm {

constexpr int64_t laneRows = 4;
constexpr int64_t laneColumns = 8;

namespace {

/// A thread's rows or columns: vectors that take turns with those of the other lanes.
struct Share {
  Share(const WarpPart &part, const Dim &lane, int64_t lanes, Type sumType)
      : part(part),
        width(std::min(part.size / lanes, gpuVectorBytes / plan::getElementBytes(sumType))) {
    for (int64_t first = 0; first < part.size; first += lanes * width)
      starts.push_back(lane * width + first);
  }

  WarpPart part;
  int64_t width;
  Shape starts;
};

/// Sums are vectors along the columns, row by row. Fragments are the rows' and then the columns'.
class FmaProduct : public WarpProduct {
public:
  FmaProduct(GpuBuilder &b, Share rows, Share columns, Type sumType)
      : b(b), rows(std::move(rows)), columns(std::move(columns)), sumType(sumType) {}

  int64_t getSliceDepth() const override { return 1; }
  int64_t getRowPadding() const override { return gpuVectorBytes; }

  Values createZeros() override {
    return Values(rows.starts.size() * rows.width * columns.starts.size(),
                  b.number(getVectorType(sumType, columns.width), 0.0));
  }

  Values loadFragments(Value stage, int64_t depth) override {
    Values fragments;
    for (const Share *share : {&rows, &columns}) {
      const SharedTile &tile = share->part.tile;
      for (const Dim &start : share->starts) {
        Value address = tile.getAddress(b, stage, share->part.first + start, depth);
        fragments.push_back(widen(loadAligned(b, address, tile.getType(), share->width)));
      }
    }
    return fragments;
  }

  Values accumulate(ValueRange fragments, ValueRange sums) override {
    Values next;
    for (Value left : fragments.take_front(rows.starts.size())) {
      for (int64_t row : llvm::seq(rows.width)) {
        Value repeated = b.splat(b.getLane(left, row), columns.width);
        for (Value right : fragments.drop_front(rows.starts.size()))
          next.push_back(b.multiplyAdd(repeated, right, sums[next.size()]));
      }
    }
    return next;
  }

  void visitSums(ValueRange sums, SumVisitor visit) override {
    auto sum = sums.begin();
    for (const Dim &firstRow : rows.starts)
      for (int64_t row : llvm::seq(rows.width))
        for (const Dim &column : columns.starts)
          visit(*sum++, firstRow + row, column);
  }

private:
  Value widen(Value fragment) {
    Type type = getVectorType(sumType, countLanes(fragment));
    return fragment.getType() == type ? fragment : arith::ExtFOp::create(b, type, fragment);
  }

  GpuBuilder &b;
  Share rows, columns;
  Type sumType;
};

} // namespace

std::unique_ptr<WarpProduct> createFmaProduct(GpuBuilder &b, const WarpPart &left,
                                              const WarpPart &right, Type sumType) {
  // Four neighbouring lanes make a square. Each vector is then read by a pair, in half the cycles.
  Dim thread = b.getThreadNumber();
  Dim pairOfRows = b.mod(b.floorDiv(thread, 2 * laneColumns), laneRows / 2);
  Dim row = pairOfRows * 2 + b.mod(thread, 2);
  Dim column = b.mod(b.floorDiv(thread, 2), laneColumns);
  return std::make_unique<FmaProduct>(b, Share(left, row, laneRows, sumType),
                                      Share(right, column, laneColumns, sumType), sumType);
}

} // namespace ingot::gemm
