// Tensor cores take their operands in cells of 8 rows or columns by 16 bytes of depth. Lane
// `4 * g + t` holds one word of each: the `t`th along the depth of its `g`th row or column. That
// lane gets the sums of the columns `2 * t` and `2 * t + 1`, in the rows `g` and `g + 8`.

#include "compiler/codegen/cuda/contraction/Instructions.h"
#include "compiler/codegen/cuda/contraction/WarpProduct.h"

using namespace mlir;

namespace ingot::gemm {

constexpr int64_t cellSide = 8;
constexpr int64_t wordsPerCellLine = 4;
/// Cells are loaded two by two, which is one left operand or two right ones.
constexpr int64_t squareSide = 2 * cellSide;
constexpr int64_t cellsPerSquare = 4;
constexpr int64_t sumsPerInstruction = 4;

namespace {

/// Sums are those of each instruction, row by row. Fragments are the left words, then the right.
class TensorCoreProduct : public WarpProduct {
public:
  TensorCoreProduct(GpuBuilder &b, const WarpPart &left, const WarpPart &right)
      : b(b), left(left), right(right), type(left.tile.getType()),
        cellDepth(gpuVectorBytes / plan::getElementBytes(type)),
        group(b.mod(b.floorDiv(b.getThreadNumber(), wordsPerCellLine), cellSide)),
        word(b.mod(b.getThreadNumber(), wordsPerCellLine)) {}

  int64_t getSliceDepth() const override { return 2 * cellDepth; }
  int64_t getRowPadding() const override { return 2 * gpuVectorBytes; }

  Values createZeros() override {
    return Values(left.size * right.size / threadsPerWarp, b.number(b.getF32Type(), 0.0));
  }

  Values loadFragments(Value stage, int64_t depth) override;
  Values accumulate(ValueRange fragments, ValueRange sums) override;
  void visitSums(ValueRange sums, SumVisitor visit) override;

private:
  /// A place in a tile.
  struct Corner {
    Dim side, depth;
  };

  Corner findCell(const WarpPart &part, const Corner &square, const Dim &cell);
  Values loadSquare(const WarpPart &part, Value stage, const Corner &square);
  Values loadSquareByWords(const WarpPart &part, Value stage, const Corner &square);

  GpuBuilder &b;
  WarpPart left, right;
  Type type;
  int64_t cellDepth;
  /// `g` and `t`.
  Dim group, word;
};

} // namespace

/// Cells are numbered as instructions take them: down the rows first, but along a column's depth.
TensorCoreProduct::Corner TensorCoreProduct::findCell(const WarpPart &part, const Corner &square,
                                                      const Dim &cell) {
  Dim alongSide = b.mod(cell, 2);
  Dim alongDepth = b.floorDiv(cell, 2);
  if (&part == &right)
    std::swap(alongSide, alongDepth);
  return {square.side + alongSide * cellSide, square.depth + alongDepth * cellDepth};
}

Values TensorCoreProduct::loadSquare(const WarpPart &part, Value stage, const Corner &square) {
  bool transposes = !part.tile.isDepthInnermost();
  if (transposes && type.isF32())
    return loadSquareByWords(part, stage, square);
  Dim thread = b.getThreadNumber();
  Corner line = findCell(part, square, b.mod(b.floorDiv(thread, cellSide), cellsPerSquare));
  (transposes ? line.depth : line.side) += b.mod(thread, cellSide);
  return loadMatrices(b, part.tile.getAddress(b, stage, line.side, line.depth), transposes);
}

/// No instruction transposes elements of 32 bits.
Values TensorCoreProduct::loadSquareByWords(const WarpPart &part, Value stage,
                                            const Corner &square) {
  Values words;
  for (int64_t cell : llvm::seq(cellsPerSquare)) {
    Corner corner = findCell(part, square, cell);
    Value address = part.tile.getAddress(b, stage, corner.side + group, corner.depth + word);
    words.push_back(b.load(address, b.getI32Type(), 0));
  }
  return words;
}

Values TensorCoreProduct::loadFragments(Value stage, int64_t depth) {
  Values words;
  for (const WarpPart *part : {&left, &right})
    for (int64_t side = 0; side < part->size; side += squareSide)
      words.append(loadSquare(*part, stage, {part->first + side, depth}));
  return words;
}

Values TensorCoreProduct::accumulate(ValueRange fragments, ValueRange sums) {
  Values words(fragments);
  if (type.isF32())
    for (Value &bits : words)
      bits = roundToTf32(b, bits);

  constexpr size_t cellsPerRight = cellsPerSquare / 2;
  size_t leftWords = left.size / squareSide * cellsPerSquare;
  Values next;
  for (size_t row = 0; row < leftWords; row += cellsPerSquare)
    for (size_t column = leftWords; column < words.size(); column += cellsPerRight)
      next.append(multiplyMatrices(b, type, ArrayRef(words).slice(row, cellsPerSquare),
                                   ArrayRef(words).slice(column, cellsPerRight),
                                   sums.slice(next.size(), sumsPerInstruction)));
  return next;
}

void TensorCoreProduct::visitSums(ValueRange sums, SumVisitor visit) {
  auto sum = sums.begin();
  for (int64_t row = 0; row < left.size; row += squareSide)
    for (int64_t column = 0; column < right.size; column += cellSide)
      for (int64_t half : {row, row + cellSide})
        visit(b.fromLanes(2, [&](int64_t) { return *sum++; }), group + half, word * 2 + column);
}

std::unique_ptr<WarpProduct> createTensorCoreProduct(GpuBuilder &b, const WarpPart &left,
                                                     const WarpPart &right) {
  return std::make_unique<TensorCoreProduct>(b, left, right);
}

} // namespace ingot::gemm
