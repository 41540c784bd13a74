#include "compiler/library/indexing/Ordering.h"

#include "compiler/library/indexing/Coordinates.h"
#include "compiler/library/support/Indexing.h"
#include "dialects/ingot/ControlFlow.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

/// The elements of a constant that is small enough to fold.
static std::optional<SmallVector<int64_t>> getKnownElements(Tensor x) {
  constexpr int64_t maxElements = 1024;
  if (x.getSize() == 0)
    return SmallVector<int64_t>();
  DenseIntElementsAttr constant;
  if (!matchPattern(x.getValue(), m_Constant(&constant)) || constant.size() > maxElements)
    return std::nullopt;
  return llvm::map_to_vector(constant, [](const APInt &bits) { return bits.getSExtValue(); });
}

static RankedTensorType getPositionsType(TensorBuilder &b, ArrayRef<int64_t> sizes) {
  return RankedTensorType::get(sizes, b.getI64Type());
}

static Tensor makePositions(TensorBuilder &b, ArrayRef<int64_t> positions) {
  return b.constant(b.getI64TensorAttr(positions));
}

Tensor findTrue(Tensor conditions) {
  TensorBuilder &b = conditions.getBuilder();
  if (std::optional<SmallVector<int64_t>> known = getKnownElements(conditions)) {
    auto positions = llvm::filter_to_vector(llvm::seq(std::ssize(*known)),
                                            [&](int64_t position) { return (*known)[position]; });
    return toCoordinates(makePositions(b, positions), conditions.getShape());
  }
  Type type = getPositionsType(b, {ShapedType::kDynamic, conditions.getRank()});
  return b.callRoutine("nonzero", {conditions}, {type}).front();
}

Tensor positionsOf(Tensor conditions) { return flatten(findTrue(conditions)); }

Tensor toSortKeys(Tensor x) {
  TensorBuilder &b = x.getBuilder();
  Tensor wide = toWorkingType(stopGradient(x));
  unsigned width = wide.getElementType().getIntOrFloatBitWidth();
  if (width < 32)
    return convert(wide, b.getI32Type());
  if (wide.getElementType().isSignlessInteger())
    return wide;

  Type type = b.getIntegerType(width);
  Tensor signBit = b.integer(type, llvm::minIntN(width));
  Tensor bits = bitcast(wide, type);
  if (!x.isFloat())
    return bits ^ signBit;
  // A float is a sign and a magnitude.
  return select(notEqual(wide, wide), ~signBit, select(bits < 0, signBit - bits, bits));
}

Tensor sortRows(Tensor keys, const Dim &first, const Dim &count) {
  TensorBuilder &b = keys.getBuilder();
  Shape shape = {keys.getDim(0), count};
  std::optional<SmallVector<int64_t>> known = getKnownElements(keys);
  if (!known) {
    SmallVector<Tensor> inputs = {keys, b.fromDim(first, b.getI64Type()),
                                  b.fromDim(count, b.getI64Type())};
    Type type = getPositionsType(b, getStatics(shape));
    return reshape(b.callRoutine("sort", inputs, {type}).front(), shape);
  }

  SmallVector<int64_t> positions;
  int64_t length = keys.getDim(1).getConstantOr(0);
  for (ArrayRef<int64_t> row = *known; !row.empty(); row = row.drop_front(length)) {
    SmallVector<int64_t> order = llvm::to_vector(llvm::seq(length));
    llvm::sort(order, [&](int64_t lhs, int64_t rhs) {
      return std::pair(row[lhs], lhs) < std::pair(row[rhs], rhs);
    });
    llvm::append_range(positions, order);
  }
  return sliceAxis(reshape(makePositions(b, positions), keys.getShape()), 1, first, count);
}

Tensor sortOrder(Tensor x) {
  Dim length = x.getDim(0);
  return flatten(sortRows(reshape(toSortKeys(x), {1, length}), 0, length));
}

Tensor searchRows(Tensor sorted, Tensor values, Bound bound) {
  TensorBuilder &b = sorted.getBuilder();
  Type type = b.getI64Type();

  // Each answer is among some candidates from `lowest` on, of which every round rules out half.
  auto narrow = [&](Tensor lowest, Tensor half) {
    Tensor middle = lowest + half;
    Tensor probe = pickInRows(sorted, middle - 1);
    return select(bound == Bound::Lower ? probe < values : ~(values < probe), middle, lowest);
  };
  Tensor lowest = b.full(values.getShape(), type, 0);
  if (std::optional<int64_t> length = sorted.getDim(1).getConstant()) {
    for (int64_t candidates = *length + 1; candidates > 1; candidates -= candidates / 2)
      lowest = narrow(lowest, b.integer(type, candidates / 2));
    return lowest;
  }

  Tensor all = b.fromDim(sorted.getDim(1) + 1, type);
  auto round = [&](const Dim &, ValueRange carried) {
    Tensor candidates = b.wrap(carried[1]);
    Tensor half = candidates / 2;
    Tensor narrowed = narrow(reshape(b.wrap(carried[0]), values.getShape()), half);
    Tensor left = candidates - half;
    return Next{b.toCondition(left > 1), {narrowed.getValue(), left.getValue()}};
  };
  WhileOp loop = createWhile(b, b.toCondition(all > 1), getValues({lowest, all}), {}, round);
  return reshape(b.wrap(loop.getResult(1)), values.getShape());
}

Tensor startsRun(Tensor x) {
  Tensor positions = x.getBuilder().iota(x.getShape(), 0, x.getBuilder().getI64Type());
  return equal(positions, 0) | notEqual(x, pick(x, maximum(positions - 1, 0), 0));
}

Groups groupBySorting(Tensor x) {
  Tensor order = sortOrder(x);
  Tensor isFirst = startsRun(pick(x, order, 0));
  Tensor numbers = scan(Combiner::Add, convert(isFirst, order.getElementType()), 0) - 1;
  return {pick(order, positionsOf(isFirst), 0),
          scatter(Combiner::Replace, fullLike(order, 0), order, numbers, 0)};
}

Groups groupRows(Tensor rows) {
  TensorBuilder &b = rows.getBuilder();
  Type type = getPositionsType(b, {ShapedType::kDynamic});
  SmallVector<Tensor> results = b.callRoutine("group_rows", {rows}, {type, type});
  return {results[0], reshape(results[1], {rows.getDim(0)})};
}

Tensor countEach(Tensor indices, const Dim &limit) {
  TensorBuilder &b = indices.getBuilder();
  Type type = b.getI64Type();
  return scatter(Combiner::Add, b.full({limit}, type, 0), indices,
                 b.full(indices.getShape(), type, 1), 0);
}

Tensor findEach(Tensor indices, const Dim &limit) {
  TensorBuilder &b = indices.getBuilder();
  Type type = b.getI32Type();
  Tensor marks = b.full(indices.getShape(), type, 1);
  return scatter(Combiner::Replace, b.full({limit}, type, 0), indices, marks, 0) > 0;
}

} // namespace ingot
