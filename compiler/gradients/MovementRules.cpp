// Gradients of the ops that move elements: each sends the cotangent back the way they came.

#include "compiler/gradients/BackwardSweep.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot {

static void differentiate(ReshapeOp op, Tensor dy, BackwardSweep &sweep) {
  sweep.add(op.getInput(), reshape(dy, sweep.getShape(op.getInput())));
}

/// Sums the copies. An axis of run-time size m, which is 1 or n, was copied n / m times.
static void differentiate(BroadcastOp op, Tensor dy, BackwardSweep &sweep) {
  Shape input = sweep.getShape(op.getInput());
  Shape split;
  SmallVector<int64_t> copies;
  for (auto [axis, n] : llvm::enumerate(dy.getShape())) {
    const int64_t *source = llvm::find(op.getAxes(), static_cast<int64_t>(axis));
    Dim m = source == op.getAxes().end() ? 1 : input[source - op.getAxes().begin()];
    if (m == 1 || (m != n && !m.isConstant())) {
      copies.push_back(std::ssize(split));
      split.push_back(sweep.getBuilder().floorDiv(n, m));
    }
    if (m != 1)
      split.push_back(m);
  }
  sweep.add(op.getInput(), reshape(reduce(Combiner::Add, reshape(dy, split), copies), input));
}

static void differentiate(TransposeOp op, Tensor dy, BackwardSweep &sweep) {
  sweep.add(op.getInput(), transpose(dy, invertPermutationVector(op.getPermutation())));
}

/// Makes a part of the result of `op` a part of its input.
static void moveToInput(SliceOp op, Cotangent::Slice &part) {
  for (auto [start, step, outerStart, outerStep] :
       llvm::zip_equal(part.starts, part.steps, op.getStartDims(), op.getStepDims())) {
    start = outerStart + start * outerStep;
    step *= outerStep;
  }
}

static void moveToInput(TransposeOp op, Cotangent::Slice &part) {
  SmallVector<int64_t> inverse = invertPermutationVector(op.getPermutation());
  part.values = transpose(part.values, inverse);
  part.starts = applyPermutation(part.starts, inverse);
  part.steps = applyPermutation(part.steps, inverse);
}

/// The same, if `op` only drops axes of size 1, as indexing does.
static bool moveToInput(ReshapeOp op, Cotangent::Slice &part) {
  Shape result = BackwardSweep::getShape(op);
  Shape sizes = part.values.getShape();
  Cotangent::Slice moved;
  Shape movedSizes;
  size_t axis = 0;
  for (const Dim &size : BackwardSweep::getShape(op.getInput())) {
    bool isKept = axis < result.size() && result[axis] == size;
    if (!isKept && size != 1)
      return false;
    moved.starts.push_back(isKept ? part.starts[axis] : 0);
    moved.steps.push_back(isKept ? part.steps[axis] : 1);
    movedSizes.push_back(isKept ? sizes[axis++] : 1);
  }
  if (axis != result.size())
    return false;
  moved.values = reshape(part.values, movedSizes);
  part = std::move(moved);
  return true;
}

/// In a loop, the gradient of `x[i][j]` goes straight to `x`, so that no round fills a row.
static void differentiate(SliceOp op, Tensor dy, BackwardSweep &sweep) {
  Cotangent::Slice part{dy, op.getStartDims(), op.getStepDims()};
  Value whole = op.getInput();
  while (whole.getParentBlock() == op->getBlock() && sweep.getActivity().getScope(op->getBlock())) {
    auto reshaped = whole.getDefiningOp<ReshapeOp>();
    if (auto outer = whole.getDefiningOp<SliceOp>())
      moveToInput(outer, part);
    else if (auto turned = whole.getDefiningOp<TransposeOp>())
      moveToInput(turned, part);
    else if (!reshaped || !moveToInput(reshaped, part))
      break;
    whole = whole.getDefiningOp()->getOperand(0);
  }
  sweep.add(whole, std::move(part));
}

/// `x`, if `op` is `base[part] += x`; otherwise null.
static Value getAddend(UpdateSliceOp op) {
  auto sum = op.getUpdate().getDefiningOp<AddOp>();
  if (!sum || sum->getBlock() != op->getBlock())
    return {};
  auto old = sum.getLhs().getDefiningOp<SliceOp>();
  bool isSamePart = old && old.getInput() == op.getBase() &&
                    old.getStartDims() == op.getStartDims() &&
                    old.getStepDims() == op.getStepDims();
  return isSamePart ? sum.getRhs() : Value();
}

static void differentiate(UpdateSliceOp op, Tensor dy, BackwardSweep &sweep) {
  Shape starts = op.getStartDims();
  Shape steps = op.getStepDims();
  Shape sizes = sweep.getShape(op.getUpdate());
  Value addend = getAddend(op);
  if (Value part = addend ? addend : op.getUpdate(); sweep.wants(part))
    sweep.add(part, slice(dy, starts, sizes, steps));
  if (!sweep.wants(op.getBase()))
    return;
  if (!addend)
    dy = updateSlice(dy, sweep.getBuilder().full(sizes, dy.getElementType(), 0), starts, steps);
  sweep.add(op.getBase(), dy);
}

static void differentiate(ConcatOp op, Tensor dy, BackwardSweep &sweep) {
  int64_t axis = op.getAxisAttr().getInt();
  Dim start = 0;
  for (Value part : op.getInputs()) {
    Dim size = sweep.getShape(part)[axis];
    if (sweep.wants(part))
      sweep.add(part, sliceAxis(dy, axis, start, size));
    start += size;
  }
}

template <typename Op>
static Sliding getSliding(Op op) {
  return {op.getAxisAttr().getInt(), llvm::to_vector(op.getStrides()),
          llvm::to_vector(op.getDilations())};
}

static void differentiate(WindowsOp op, Tensor dy, BackwardSweep &sweep) {
  sweep.add(op.getInput(), overlapAdd(dy, getSliding(op), sweep.getShape(op.getInput())));
}

static void differentiate(OverlapAddOp op, Tensor dy, BackwardSweep &sweep) {
  Shape input = sweep.getShape(op.getInput());
  size_t count = op.getStrides().size();
  ArrayRef<Dim> counts = ArrayRef(input).slice(op.getAxis(), count);
  ArrayRef<Dim> sizes = ArrayRef(input).slice(op.getAxis() + count, count);
  sweep.add(op.getInput(), windows(dy, getSliding(op), counts, sizes));
}

static Tensor getWideIndices(Value indices, BackwardSweep &sweep) {
  return convert(sweep.forward(indices), sweep.getBuilder().getI64Type());
}

static void differentiate(GatherOp op, Tensor dy, BackwardSweep &sweep) {
  TensorBuilder &b = sweep.getBuilder();
  int64_t axis = op.getAxisAttr().getInt();
  Tensor last = b.fromDim(sweep.getShape(op.getInput())[axis] - 1, b.getI64Type());
  Tensor clamped = maximum(minimum(getWideIndices(op.getIndices(), sweep), last), 0);
  sweep.add(op.getInput(), Cotangent::Rows{clamped, dy, axis});
}

namespace {

/// The places of a `scatter`, to which other tensors can be sent and from which they can be picked.
class Targets {
public:
  Targets(ScatterOp op, BackwardSweep &sweep)
      : b(sweep.getBuilder()), indices(getWideIndices(op.getIndices(), sweep)),
        axis(op.getAxisAttr().getInt()), size(sweep.getShape(op.getBase())[axis]) {}

  Tensor send(Combiner combiner, Tensor base, Tensor updates) const {
    return scatter(combiner, base, indices, updates, axis);
  }

  /// For each update, the element of `whole` at its place. It is arbitrary for one left out.
  Tensor pick(Tensor whole) const { return pickAlong(whole, axis); }

  /// `x`, with zeros for the updates that were left out.
  Tensor keepApplied(Tensor x) const {
    return keep((indices >= 0) & (indices < b.fromDim(size, b.getI64Type())), x);
  }

  /// `x`, with zeros for the updates that a later one replaced.
  Tensor keepLast(Tensor x) const {
    if (indices.getSize() == 1)
      return x;
    Tensor order = reshape(b.iota({indices.getSize()}, 0, b.getI64Type()), indices.getShape());
    // Only places that are written are read, so the time does not depend on the axis.
    Tensor places = b.createSized<UndefinedOp>({size}, b.getI64Type());
    Tensor last = scatter(Combiner::Replace, places, indices, order, 0);
    return keep(equal(pickAlong(last, 0), order), x);
  }

private:
  Tensor pickAlong(Tensor whole, int64_t along) const {
    // All updates are left out of an empty axis, but `gather` needs something to pick.
    Shape shape = whole.getShape();
    Shape picks = indices.getShape();
    shape.insert(shape.erase(shape.begin() + along), picks.begin(), picks.end());
    Values picked = createIf(
        b, b.less(0, size), [&] { return Values{gather(whole, indices, along).getValue()}; },
        [&] { return Values{b.full(shape, whole.getElementType(), 0).getValue()}; });
    return reshape(b.wrap(picked.front()), shape);
  }

  Tensor keep(Tensor isKept, Tensor x) const {
    auto axes = llvm::to_vector(llvm::seq(axis, axis + indices.getRank()));
    return select(broadcast(isKept, x.getShape(), axes), x, 0);
  }

  TensorBuilder &b;
  Tensor indices;
  int64_t axis;
  Dim size;
};

struct ScatterGradients {
  Tensor base;
  Tensor updates;
};

} // namespace

/// Equal winners share evenly.
static ScatterGradients toExtremes(const Targets &targets, Tensor base, Tensor updates, Tensor y,
                                   Tensor dy) {
  Tensor baseWins = convert(equal(base, y), y.getElementType());
  Tensor updateWins = convert(equal(updates, targets.pick(y)), y.getElementType());
  Tensor share = dy / targets.send(Combiner::Add, baseWins, updateWins);
  return {baseWins * share, updateWins * targets.pick(share)};
}

/// Each factor gets the product of the others, which for a zero is 0 unless it is the only one.
static ScatterGradients toFactors(const Targets &targets, Tensor base, Tensor updates, Tensor y,
                                  Tensor dy) {
  Tensor isZero = equal(updates, 0);
  Tensor nonZeros = select(isZero, 1, updates);
  Tensor zeros = targets.send(Combiner::Add, fullLike(y, 0), convert(isZero, y.getElementType()));
  Tensor besideZero = select(zeros > 1, 0, targets.send(Combiner::Mul, base, nonZeros));
  Tensor others = select(isZero, targets.pick(besideZero), targets.pick(y) / nonZeros);
  return {targets.send(Combiner::Mul, dy, updates), targets.pick(dy) * others};
}

static ScatterGradients toOperands(ScatterOp op, const Targets &targets, Tensor dy,
                                   BackwardSweep &sweep) {
  Tensor base = sweep.forward(op.getBase());
  Tensor updates = sweep.forward(op.getUpdates());
  switch (op.getCombiner()) {
  case Combiner::Add:
    return {dy, targets.pick(dy)};
  case Combiner::Replace: {
    // Picking comes first, so that the zeros can be written in place.
    Tensor picked = targets.keepLast(targets.pick(dy));
    return {targets.send(Combiner::Replace, dy, fullLike(updates, 0)), picked};
  }
  case Combiner::Mul:
    return toFactors(targets, base, updates, sweep.forward(op), dy);
  case Combiner::Max:
  case Combiner::Min:
    return toExtremes(targets, base, updates, sweep.forward(op), dy);
  }
  llvm_unreachable("unknown combiner");
}

static void differentiate(ScatterOp op, Tensor dy, BackwardSweep &sweep) {
  Targets targets(op, sweep);
  ScatterGradients gradients = toOperands(op, targets, dy, sweep);
  if (sweep.wants(op.getBase()))
    sweep.add(op.getBase(), gradients.base);
  if (sweep.wants(op.getUpdates()))
    sweep.add(op.getUpdates(), targets.keepApplied(gradients.updates));
}

LogicalResult applyMovementRule(Operation *op, Tensor dy, BackwardSweep &sweep) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ReshapeOp, BroadcastOp, TransposeOp, SliceOp, UpdateSliceOp, ConcatOp, WindowsOp,
            OverlapAddOp, GatherOp, ScatterOp>([&](auto typed) {
        differentiate(typed, dy, sweep);
        return success();
      })
      .Default(failure());
}

} // namespace ingot
