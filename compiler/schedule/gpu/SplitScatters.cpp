// scatter add zeros[d] at i[n], x[n]
//   =>  partial[parts * (d + 1)] = scatter add ... at i[p, j] + p * (d + 1), x[p, j]
//       zeros + reduce add partial[parts, :d]
//
// The further place of each part takes the updates that are left out.

#include "compiler/schedule/gpu/Devices.h"
#include "compiler/schedule/gpu/Passes.h"
#include "dialects/ingot/Hints.h"
#include "dialects/ingot/TensorBuilder.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_SPLITSCATTERS
#include "compiler/schedule/gpu/Passes.h.inc"

constexpr int64_t minUpdatesPerPart = 256;
/// Fewer would not repay the further launches, and more cannot run at once.
constexpr int64_t minParts = 4;
constexpr int64_t maxParts = 4096;

/// What is split: results of single numbers or short rows, and any that are small.
constexpr int64_t maxShortRow = 32;
constexpr int64_t maxSmallResult = 1 << 20;

/// Partial results must cost little next to the updates, and little memory.
constexpr int64_t maxPartialElements = 1 << 23;
constexpr int64_t minPartialElementsPerUpdate = 8;

/// `shape`, with `sizes` in the place of `axis`.
static Shape replaceAxis(Shape shape, int64_t axis, ArrayRef<Dim> sizes) {
  shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
  return shape;
}

/// Otherwise a scatter may work in place, and touch only the rows that it updates.
static bool isWrittenAnyway(Value base) {
  Operation *producer = base.getDefiningOp();
  return getSplatValue(base) || (producer && producer->hasTrait<Elementwise>());
}

/// Nothing if the scatter stays whole.
static std::optional<Dim> countParts(TensorBuilder &b, ScatterOp op) {
  if (op.getCombiner() == Combiner::Replace || op.getCombiner() == Combiner::Mul ||
      !isWrittenAnyway(op.getBase()))
    return std::nullopt;
  Shape shape = b.getShape(op);
  Dim updates = product(b.getShape(op.getIndices()));
  Dim row = product(replaceAxis(shape, op.getAxisAttr().getInt(), {}));
  bool suits = row.getConstantOr(INT64_MAX) <= maxShortRow ||
               product(shape).getConstantOr(INT64_MAX) <= maxSmallResult;
  if (!suits || (shape[op.getAxis()] - updates).isNonNegative())
    return std::nullopt;

  Dim perUpdate = b.max(b.floorDiv(row, 4), minPartialElementsPerUpdate);
  Dim room = b.min(updates * perUpdate, maxPartialElements);
  Dim parts = b.min(b.floorDiv(updates, minUpdatesPerPart), maxParts);
  Dim fitting = b.floorDiv(room, product(shape) + row);
  if (parts.getConstantOr(minParts) < minParts || fitting.getConstantOr(minParts) < minParts)
    return std::nullopt;
  return b.max(b.min(parts, fitting), 1);
}

static Tensor combine(Combiner combiner, Tensor x, Tensor y) {
  if (combiner == Combiner::Add)
    return x + y;
  return combiner == Combiner::Max ? maximum(x, y) : minimum(x, y);
}

static Tensor scatterInParts(TensorBuilder &b, ScatterOp op, const Dim &parts) {
  int64_t axis = op.getAxisAttr().getInt();
  Shape shape = b.getShape(op);
  Dim count = b.wrap(op.getIndices()).getSize();
  Type integer = b.getI64Type();
  auto asTensor = [&](const Dim &dim) { return b.fromDim(dim, integer); };

  // The last part is filled up with updates that are left out.
  Shape grid = {parts, b.ceilDiv(count, parts)};
  Tensor part = b.iota(grid, 0, integer);
  Tensor numbers = reshape(b.iota({product(grid)}, 0, integer), grid);
  Tensor indices = convert(gather(reshape(b.wrap(op.getIndices()), {count}), numbers, 0), integer);
  Tensor updates = reshape(b.wrap(op.getUpdates()), replaceAxis(shape, axis, count));
  TypedAttr splat = getSplatValue(op.getUpdates());
  updates = toWorkingType(splat ? broadcast(b.scalar(splat), replaceAxis(shape, axis, grid))
                                : gather(updates, numbers, axis));

  Dim places = shape[axis] + 1;
  Tensor spare = asTensor(shape[axis]);
  Tensor applies = (numbers < asTensor(count)) & (indices >= 0) & (indices < spare);
  indices = select(applies, indices, spare) + part * asTensor(places);

  Type type = updates.getElementType();
  Tensor empty = broadcast(b.scalar(getIdentity(op.getCombiner(), type)),
                           replaceAxis(shape, axis, parts * places));
  Tensor partial = scatter(op.getCombiner(), empty, indices, updates, axis);
  if (auto split = partial.getValue().getDefiningOp<ScatterOp>())
    split->setDiscardableAttr(separatePartsAttrName, b.getUnitAttr());

  partial = reshape(partial, replaceAxis(shape, axis, {parts, places}));
  Tensor total = reduce(op.getCombiner(), sliceAxis(partial, axis + 1, 0, shape[axis]), axis);
  Tensor base = b.wrap(op.getBase());
  return convert(combine(op.getCombiner(), toWorkingType(base), reshape(total, base.getShape())),
                 base.getElementType());
}

namespace {

struct SplitScattersPass : impl::SplitScattersBase<SplitScattersPass> {
  void runOnOperation() override {
    // A walk does not come to the ops that are put before the one at hand.
    getOperation().walk([](ScatterOp op) {
      if (!mayRunOnGpu(op))
        return;
      TensorBuilder b(op.getLoc(), op);
      b.attributeTo(op);
      if (std::optional<Dim> parts = countParts(b, op)) {
        // The type stays, even if a size has turned out to be constant.
        Value result = scatterInParts(b, op, *parts).getValue();
        op.replaceAllUsesWith(
            b.createPlaced<ReshapeOp>(op.getType(), result, getResultSizes(op)).getResult());
        op.erase();
      }
    });
  }
};

} // namespace
} // namespace ingot
