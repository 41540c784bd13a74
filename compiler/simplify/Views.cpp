#include "compiler/simplify/Views.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot {

std::optional<Repetition> findRepetition(Tensor x) {
  TensorBuilder &b = x.getBuilder();
  if (TypedAttr element = getSplatValue(x.getValue()))
    return Repetition{b.scalar(element), {}};
  auto op = x.getValue().getDefiningOp<BroadcastOp>();
  if (!op)
    return std::nullopt;
  Shape shape;
  SmallVector<int64_t> axes;
  for (auto [size, axis] : llvm::zip_equal(b.getShape(op.getInput()), op.getAxes())) {
    if (size != 1) {
      shape.push_back(size);
      axes.push_back(axis);
    }
  }
  return Repetition{reshape(b.wrap(op.getInput()), shape), axes};
}

/// The axes of `to` that a reshape makes of exactly `from[axis]`, or none.
static SmallVector<int64_t> findKeptAxes(ArrayRef<Dim> from, int64_t axis, ArrayRef<Dim> to) {
  Dim after = product(from.drop_front(axis + 1));
  for (int64_t last : llvm::seq(std::ssize(to))) {
    if (product(to.drop_front(last + 1)) != after)
      continue;
    Dim size = 1;
    for (int64_t first = last; first >= 0; --first) {
      size *= to[first];
      if (size == from[axis])
        return llvm::to_vector(llvm::seq_inclusive(first, last));
    }
  }
  return {};
}

Tensor reshapeRepetition(Tensor x, ArrayRef<Dim> shape) {
  std::optional<Repetition> repetition = findRepetition(x);
  if (!repetition)
    return {};
  Shape whole = x.getShape();
  Shape sourceShape;
  SmallVector<int64_t> axes;
  for (auto [axis, size] : llvm::zip_equal(repetition->axes, repetition->source.getShape())) {
    SmallVector<int64_t> kept = findKeptAxes(whole, axis, shape);
    if (kept.empty() || (!axes.empty() && kept.front() <= axes.back()))
      return {};
    // An axis that may turn out to be repeated cannot be split.
    if (kept.size() > 1 && size != whole[axis])
      return {};
    for (int64_t part : kept)
      sourceShape.push_back(kept.size() > 1 ? shape[part] : size);
    axes.append(kept);
  }
  return broadcast(reshape(repetition->source, sourceShape), shape, axes);
}

/// reshape(broadcast(x)) => broadcast(x), and reshape(reshape(x)) => reshape(x)
static Tensor merge(ReshapeOp op, Tensor input, ArrayRef<Dim> shape) {
  if (Tensor repeated = reshapeRepetition(input, shape))
    return repeated;
  return input.getValue().getDefiningOp<ReshapeOp>() ? reshape(input, shape) : Tensor();
}

/// broadcast(broadcast(x)) => broadcast(x). Axes of size 1 go, and so the reshape that made them.
static Tensor merge(BroadcastOp op, Tensor input, ArrayRef<Dim> shape) {
  TensorBuilder &b = input.getBuilder();
  if (input.getRank() == 0)
    return {};
  if (std::optional<Repetition> inner = findRepetition(input)) {
    auto axes = llvm::map_to_vector(inner->axes, [&](int64_t axis) { return op.getAxes()[axis]; });
    return broadcast(inner->source, shape, axes);
  }
  if (!llvm::is_contained(input.getType().getShape(), 1))
    return {};
  std::optional<Repetition> outer = findRepetition(b.wrap(op));
  return outer ? broadcast(outer->source, shape, outer->axes) : Tensor();
}

/// transpose(transpose(x)) => transpose(x), and transpose(broadcast(x)) => broadcast(x) if the axes
/// of x stay in order.
static Tensor merge(TransposeOp op, Tensor input, ArrayRef<Dim> shape) {
  if (auto inner = input.getValue().getDefiningOp<TransposeOp>())
    return transpose(input.getBuilder().wrap(inner.getInput()),
                     applyPermutation(inner.getPermutation(), op.getPermutation()));
  std::optional<Repetition> repetition = findRepetition(input);
  if (!repetition)
    return {};
  SmallVector<int64_t> places = invertPermutationVector(op.getPermutation());
  auto axes = llvm::map_to_vector(repetition->axes, [&](int64_t axis) { return places[axis]; });
  return llvm::is_sorted(axes) ? broadcast(repetition->source, shape, axes) : Tensor();
}

/// slice(slice(x)) => slice(x)
static Tensor merge(SliceOp op, Tensor input, ArrayRef<Dim> shape) {
  auto inner = input.getValue().getDefiningOp<SliceOp>();
  // Run-time positions would grow into ever longer polynomials along a chain of slices.
  if (!inner || !op.getStarts().empty() || !op.getSteps().empty() || !inner.getSteps().empty())
    return {};
  Shape starts = inner.getStartDims();
  Shape steps = inner.getStepDims();
  for (auto [start, step, outerStart, outerStep] :
       llvm::zip_equal(starts, steps, op.getStaticStarts(), op.getStaticSteps())) {
    start += step * outerStart;
    step *= outerStep;
    // Only an axis with at most one element can take steps that overflow.
    if (step == 0 || step == ShapedType::kDynamic || start == ShapedType::kDynamic)
      return {};
  }
  return slice(input.getBuilder().wrap(inner.getInput()), starts, shape, steps);
}

Tensor mergeViews(Operation *op, TensorBuilder &b) {
  Tensor input = b.wrap(op->getOperand(0));
  Shape shape = b.getShape(op->getResult(0));
  // Any view of one repeated element is that element, repeated.
  auto repeated = input.getValue().getDefiningOp<BroadcastOp>();
  if (repeated && repeated.getAxes().empty())
    return broadcast(b.wrap(repeated.getInput()), shape);
  return llvm::TypeSwitch<Operation *, Tensor>(op)
      .Case<ReshapeOp, BroadcastOp, TransposeOp, SliceOp>(
          [&](auto view) { return merge(view, input, shape); })
      .Default(Tensor());
}

} // namespace ingot
