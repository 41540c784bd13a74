// overlap_add(x)  =>  reduce add (select(table >= 0, gather(x, table), 0))
//
// For each place of the sum, the table lists the few elements of windows that can fall on it.

#include "compiler/schedule/gpu/RewriteForGpu.h"
#include "dialects/plan/PlanOps.h"

using namespace mlir;

namespace ingot {

namespace {

/// One of the two terms of `place = window * stride + element * dilation`.
struct Term {
  Dim count;
  int64_t step;
};

/// For each place and each of its candidates along one axis.
struct Candidates {
  Tensor window, element, exists;
};

} // namespace

/// How many values of `tried` can be part of one place.
static Dim countCandidates(TensorBuilder &b, const Term &tried, const Term &other) {
  Dim span = b.max((other.count - 1) * other.step + 1, 0);
  return b.min(tried.count, b.ceilDiv(span, tried.step));
}

/// Counts `window` down from its highest value, and solves for `element`.
static Candidates solve(Tensor place, Tensor candidate, const Term &window, const Term &element) {
  TensorBuilder &b = place.getBuilder();
  auto scalar = [&](const Dim &dim) { return b.fromDim(dim, place.getElementType()); };
  Tensor tried = minimum(place / scalar(window.step), scalar(window.count - 1)) - candidate;
  Tensor rest = place - tried * scalar(window.step);
  Tensor solved = rest / scalar(element.step);
  Tensor isExact = equal(solved * scalar(element.step), rest);
  return {tried, solved, (tried >= 0) & isExact & (solved < scalar(element.count))};
}

/// Positions in a tensor with the axes `source` for windows and then their elements, by place and
/// then by candidate; -1 for none.
static Tensor createTable(TensorBuilder &b, ArrayRef<OverlapAxis> axes, ArrayRef<Dim> source) {
  int64_t count = std::ssize(axes);
  Shape shape(2 * count);
  SmallVector<bool> triesWindows;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    Term window{axis.windowCount, axis.stride}, element{axis.windowSize, axis.dilation};
    Dim windows = countCandidates(b, window, element);
    Dim elements = countCandidates(b, element, window);
    triesWindows.push_back(plan::estimate(windows) <= plan::estimate(elements));
    shape[i] = axis.size;
    shape[count + i] = triesWindows.back() ? windows : elements;
  }

  Type type = b.getI64Type();
  Shape strides = getStrides(source);
  Tensor position = b.full(shape, type, 0);
  Tensor exists = b.full(shape, b.getI1Type(), 1);
  for (auto [i, axis] : llvm::enumerate(axes)) {
    Term window{axis.windowCount, axis.stride}, element{axis.windowSize, axis.dilation};
    Tensor place = b.iota(shape, i, type) + b.fromDim(axis.start, type);
    Tensor candidate = b.iota(shape, count + i, type);
    Candidates found = triesWindows[i] ? solve(place, candidate, window, element)
                                       : solve(place, candidate, element, window);
    if (!triesWindows[i])
      std::swap(found.window, found.element);
    position = position + found.window * b.fromDim(strides[i], type);
    if (source[count + i] != 1)
      position = position + found.element * b.fromDim(strides[count + i], type);
    exists = exists & found.exists;
  }
  return select(exists, position, -1);
}

/// A window that repeats one value, as an average's gradient does, is stored as that value alone.
static Tensor dropRepeats(Tensor windows, int64_t firstWithin, int64_t count) {
  auto op = windows.getValue().getDefiningOp<BroadcastOp>();
  if (!op)
    return windows;
  Shape shape = windows.getShape();
  for (int64_t axis : llvm::seq(firstWithin, firstWithin + count))
    if (!llvm::is_contained(op.getAxes(), axis))
      shape[axis] = 1;
  return broadcast(windows.getBuilder().wrap(op.getInput()), shape, op.getAxes());
}

Tensor addOverlapsByGathering(Tensor windows, int64_t firstAxis, ArrayRef<OverlapAxis> axes) {
  int64_t count = std::ssize(axes);
  Tensor stored = dropRepeats(windows, firstAxis + count, count);
  Shape flat = stored.getShape();
  Shape source(ArrayRef(flat).slice(firstAxis, 2 * count));
  flat[firstAxis] = product(source);
  flat.erase(flat.begin() + firstAxis + 1, flat.begin() + firstAxis + 2 * count);

  Tensor table = createTable(windows.getBuilder(), axes, source);
  Tensor terms = gather(reshape(stored, flat), table, firstAxis);
  auto tableAxes = llvm::to_vector(llvm::seq(firstAxis, firstAxis + 2 * count));
  Tensor exists = broadcast(table, terms.getShape(), tableAxes) >= 0;
  return reduce(Combiner::Add, select(exists, terms, 0), ArrayRef(tableAxes).drop_front(count));
}

} // namespace ingot
