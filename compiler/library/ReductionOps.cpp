// Reductions and scans along axes that are known at compile time.

#include "compiler/library/Families.h"
#include "compiler/library/Formulas.h"
#include "compiler/library/ShapeArithmetic.h"
#include "compiler/library/ShapeChecks.h"

using namespace mlir;

namespace ingot {

/// The axes that an optional input gives, or else all of them.
static SmallVector<int64_t> getAxes(OpContext &op, StringRef name, int64_t rank) {
  if (!op.has(name))
    return llvm::to_vector(llvm::seq(rank));
  return resolveAxes(toConstants(toDims(op.input(name), "the list of axes"), "the axes"), rank);
}

using Reduction = std::function<Tensor(Tensor, ArrayRef<int64_t>)>;

static Reduction combining(Combiner combiner) {
  return [=](Tensor x, ArrayRef<int64_t> axes) { return reduce(combiner, x, axes); };
}

static Tensor buildReduction(OpContext &op, const Reduction &reduction) {
  Tensor x = op.input("input");
  SmallVector<int64_t> axes = getAxes(op, "reduction_indices", x.getRank());
  Tensor result = reduction(x, axes);
  if (!op.flag("keep_dims"))
    return result;
  Shape shape = x.getShape();
  for (int64_t axis : axes)
    shape[axis] = 1;
  return reshape(result, shape);
}

static Tensor buildArgReduction(OpContext &op, Combiner combiner) {
  TensorBuilder &b = op.builder();
  Tensor x = op.input("input");
  if (!op.has("dimension"))
    x = reshape(x, {x.getSize()});
  if (x.getElementType().isInteger(1))
    x = convert(x, b.getI8Type());
  int64_t axis = op.has("dimension") ? toConstant(op.input("dimension"), "the axis") : 0;
  axis = resolveAxis(axis, x.getRank());

  Dim size = x.getDim(axis);
  Type type = op.type("output_type");
  b.check(b.less(0, size), "axis {} is empty, so there is no element to choose", {Dim(axis)});
  if (!type.isInteger(64)) {
    APInt largest = cast<IntegerAttr>(getIdentity(Combiner::Min, type)).getValue();
    require(b, b.atMost(size - 1, largest.getZExtValue()), "{} cannot number {} elements",
            {nameOf(type).str(), size});
  }
  return argReduce(combiner, x, {axis}, type);
}

/// Moves the elements one place on along `axis`, and puts `first` in the gap.
static Tensor shiftIn(Tensor x, int64_t axis, Tensor first) {
  Shape before(x.getRank(), 0);
  before[axis] = 1;
  return sliceAxis(pad(x, before, Shape(x.getRank(), 0), first), axis, 0, x.getDim(axis));
}

static Tensor buildScan(OpContext &op, Combiner combiner) {
  Tensor x = op.input("x");
  int64_t axis = resolveAxis(toConstant(op.input("axis"), "the axis"), x.getRank());
  if (op.flag("reverse"))
    x = reverse(x, axis);
  if (op.flag("exclusive"))
    x = shiftIn(x, axis, op.builder().scalar(getIdentity(combiner, x.getElementType())));
  Tensor result = scan(combiner, x, axis);
  return op.flag("reverse") ? reverse(result, axis) : result;
}

static void addReduction(OpTable &table, StringRef name, StringRef types, Reduction reduction) {
  table.add(
      name + "(input: T, reduction_indices: Tidx?)",
      "T: " + types + ", Tidx: index, keep_dims: bool = false",
      [reduction = std::move(reduction)](OpContext &op) { return buildReduction(op, reduction); });
}

static void addArgReduction(OpTable &table, StringRef name, Combiner combiner) {
  table.add(name + "(input: T, dimension: Tidx?)",
            "T: any, Tidx: int16|index, output_type: int16|uint16|index = int64",
            [=](OpContext &op) { return buildArgReduction(op, combiner); });
}

static void addScan(OpTable &table, StringRef name, Combiner combiner) {
  table.add(name + "(x: T, axis: Tidx)",
            "T: numeric, Tidx: index, exclusive: bool = false, reverse: bool = false",
            [=](OpContext &op) { return buildScan(op, combiner); });
}

void addReductionOps(OpTable &table) {
  addReduction(table, "Sum", "numeric", combining(Combiner::Add));
  addReduction(table, "Prod", "numeric", combining(Combiner::Mul));
  addReduction(table, "Max", "numeric", combining(Combiner::Max));
  addReduction(table, "Min", "numeric", combining(Combiner::Min));
  addReduction(table, "Mean", "numeric", mean);
  addReduction(table, "Any", "bool", combining(Combiner::Max));
  addReduction(table, "All", "bool", combining(Combiner::Min));
  addArgReduction(table, "ArgMax", Combiner::Max);
  addArgReduction(table, "ArgMin", Combiner::Min);
  addScan(table, "Cumsum", Combiner::Add);
  addScan(table, "Cumprod", Combiner::Mul);
}

} // namespace ingot
