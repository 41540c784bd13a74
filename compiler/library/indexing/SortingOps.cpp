// Ops that rank the elements of rows, or find the places of values in sorted rows.

#include "compiler/library/indexing/Coordinates.h"
#include "compiler/library/indexing/Families.h"
#include "compiler/library/indexing/Ordering.h"
#include "compiler/library/support/Indexing.h"
#include "compiler/library/support/ShapeArithmetic.h"
#include "compiler/library/support/ShapeChecks.h"

#include <limits>

using namespace mlir;

namespace ingot {
namespace {

enum class Direction : uint8_t { Rising, Falling };

struct Ranked {
  Tensor values;
  Tensor positions;
};

} // namespace

/// The elements that sorting the last axis would put at `count` places from `first` on. Of equal
/// ones the earlier comes first in either direction.
static Ranked rank(Tensor x, Direction direction, const Dim &first, const Dim &count) {
  Tensor rows = mergeAxes(withDenseGradient(x), 0, x.getRank() - 1);
  Tensor keys = toSortKeys(rows);
  Tensor positions = sortRows(direction == Direction::Rising ? keys : ~keys, first, count);
  Shape shape = x.getShape();
  shape.back() = count;
  return {reshape(pickInRows(rows, positions), shape), reshape(positions, shape)};
}

static Ranked takeFirst(Tensor x, Direction direction, const Dim &k, Type indexType) {
  TensorBuilder &b = x.getBuilder();
  requireRankAtLeast(x, 1, "the input");
  Dim length = x.getDim(-1);
  require(b, b.both(b.atMost(0, k), b.atMost(k, length)),
          "k must be from 0 to the length of a row, which is {}, but is {}", {length, k});
  require(b, b.atMost(length - 1, llvm::maxIntN(indexType.getIntOrFloatBitWidth())),
          "{} cannot index rows of {} elements", {nameOf(indexType).str(), length});
  Ranked ranked = rank(x, direction, 0, k);
  return {ranked.values, convert(ranked.positions, indexType)};
}

/// The results are sorted whether or not that is asked for.
static Results buildTopK(OpContext &op, const Dim &k, Type indexType) {
  Ranked top = takeFirst(op.input("input"), Direction::Falling, k, indexType);
  return {top.values, top.positions};
}

/// The results are exact.
static Results buildApproxTopK(OpContext &op) {
  if (!op.flag("aggregate_to_topk"))
    op.field("aggregate_to_topk").refuse("true");
  Tensor x = op.input("input");
  SmallVector<int64_t> exchange = llvm::to_vector(llvm::seq(x.getRank()));
  int64_t axis = resolveAxis(op.integer("reduction_dimension"), x.getRank());
  std::swap(exchange[axis], exchange.back());
  Direction direction = op.flag("is_max_k") ? Direction::Falling : Direction::Rising;
  Ranked top =
      takeFirst(transpose(x, exchange), direction, op.integer("k"), op.builder().getI32Type());
  return {transpose(top.values, exchange), transpose(top.positions, exchange)};
}

/// Equal elements share the gradient evenly.
static Tensor buildNthElement(OpContext &op) {
  TensorBuilder &b = op.builder();
  Tensor x = op.input("input");
  requireRankAtLeast(x, 1, "the input");
  Dim n = toDim(op.input("n"), "n");
  require(b, b.both(b.atMost(0, n), b.less(n, x.getDim(-1))), "n must be in [0, {}), but is {}",
          {x.getDim(-1), n});
  Direction direction = op.flag("reverse") ? Direction::Falling : Direction::Rising;
  Tensor nth = getColumn(rank(x, direction, n, 1).values, 0);
  return withGradient(nth, {x}, [&](Tensor y, Tensor dy) {
    Tensor isChosen = convert(equal(x, spreadOverSlices(y, x)), x.getElementType());
    Tensor share = dy / reduce(Combiner::Add, isChosen, {x.getRank() - 1});
    return SmallVector<Tensor>{isChosen * spreadOverSlices(share, x)};
  });
}

/// What a column outside its row gives is arbitrary. The rows may be empty.
static Tensor pickOneInEachRow(Tensor rows, Tensor columns) {
  TensorBuilder &b = rows.getBuilder();
  Dim count = b.select(b.equal(rows.getDim(1), 0), 0, rows.getDim(0));
  Tensor picked = pickInRows(sliceAxis(rows, 0, 0, count), sliceAxis(columns, 0, 0, count));
  return pad(picked, {0}, {rows.getDim(0) - count}, b.scalar(rows.getElementType(), 0));
}

/// Ties count as among the best. A row that is not all finite, or a target outside it, gives false.
static Tensor buildInTopK(OpContext &op, const Dim &k) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  TensorBuilder &b = op.builder();
  Type type = b.getI64Type();
  Tensor scores = op.input("predictions");
  Tensor targets = convert(op.input("targets"), type);
  requireRank(scores, 2, "the predictions");
  requireRank(targets, 1, "the targets");
  matchAxes(scores, 0, targets, 0, "there are {} rows but {} targets, in the shapes {} and {}");

  // The count of better scores is a float, so that one that is not finite can make it infinite.
  constexpr int64_t exactInFloat32 = 1 << 24;
  Dim classes = scores.getDim(1);
  bool isShort = classes.getConstantOr(INT64_MAX) <= exactInFloat32;
  Type countType = isShort ? b.getF32Type() : b.getF64Type();
  Tensor own = spreadOverSlices(pickOneInEachRow(scores, targets), scores);
  Tensor terms = select(abs(scores) < infinity, convert(scores > own, countType), infinity);
  Tensor better = convert(reduce(Combiner::Add, terms, {1}), b.getF64Type());
  Tensor isInside = (targets >= 0) & (targets < b.fromDim(classes, type));
  return isInside & (better < convert(b.fromDim(k, type), b.getF64Type()));
}

static Tensor buildBound(OpContext &op, Bound bound) {
  Tensor sorted = op.input("sorted_inputs");
  Tensor values = op.input("values");
  requireRank(sorted, 2, "the sorted input");
  requireRank(values, 2, "the values");
  matchAxes(sorted, 0, values, 0, "there are {} and {} rows, in the shapes {} and {}");
  return convert(searchRows(sorted, values, bound), op.type("out_type"));
}

/// The boundaries are `float32`, and so is an integer when it is compared with them.
static Tensor buildBucketize(OpContext &op) {
  TensorBuilder &b = op.builder();
  auto boundaries = llvm::to_vector_of<float>(op.reals("boundaries"));
  if (!llvm::is_sorted(boundaries))
    op.field("boundaries").refuse("sorted");
  auto rowType = RankedTensorType::get({1, std::ssize(boundaries)}, b.getF32Type());
  Tensor sorted = b.constant(DenseElementsAttr::get(rowType, ArrayRef(boundaries)));

  Tensor x = op.input("input");
  Type type = x.isFloat() ? x.getElementType() : b.getF32Type();
  Tensor values = reshape(convert(x, type), {1, x.getSize()});
  Tensor buckets = searchRows(convert(sorted, type), values, Bound::Upper);
  return reshape(convert(buckets, b.getI32Type()), x.getShape());
}

void addSortingOps(OpTable &table) {
  table.add(
      "TopK(input: T) -> values, indices", "T: numeric, k: int, sorted: bool = true",
      [](OpContext &op) { return buildTopK(op, op.integer("k"), op.builder().getI32Type()); });
  table.add("TopKV2(input: T, k: Tk) -> values, indices",
            "T: numeric, Tk: int16|index = int32, index_type: int16|index = int32, "
            "sorted: bool = true",
            [](OpContext &op) {
              return buildTopK(op, toDim(op.input("k"), "k"), op.type("index_type"));
            });
  table.add("ApproxTopK(input: T) -> values, indices",
            "T: floating, k: int, reduction_dimension: int = -1, recall_target: float = 0.95, "
            "is_max_k: bool = true, reduction_input_size_override: int = -1, "
            "aggregate_to_topk: bool = true",
            buildApproxTopK);
  table.add("NthElement(input: T, n: int32)", "T: numeric, reverse: bool = false", buildNthElement);
  table.add("InTopK(predictions: float32, targets: T)", "T: index = int32, k: int",
            [](OpContext &op) { return buildInTopK(op, op.integer("k")); });
  table.add("InTopKV2(predictions: float32, targets: T, k: T)", "T: index = int32",
            [](OpContext &op) { return buildInTopK(op, toDim(op.input("k"), "k")); });

  table.add("LowerBound(sorted_inputs: T, values: T)", "T: numeric, out_type: index = int32",
            [](OpContext &op) { return buildBound(op, Bound::Lower); });
  table.add("UpperBound(sorted_inputs: T, values: T)", "T: numeric, out_type: index = int32",
            [](OpContext &op) { return buildBound(op, Bound::Upper); });
  table.add("Bucketize(input: T)", "T: index|float32|float64, boundaries: floats", buildBucketize);
}

} // namespace ingot
