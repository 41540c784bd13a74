// The hand-written parts of the `ingot` dialect's ops: mostly verifiers.

#include "dialects/ingot/IngotOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot {

Type getBoolsLike(Type type) {
  Type boolean = IntegerType::get(type.getContext(), 1);
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(boolean) : boolean;
}

static size_t countResultSizes(Operation *op) {
  auto type = dyn_cast<ShapedType>(op->getResult(0).getType());
  return type ? type.getNumDynamicDims() : 0;
}

OperandRange getResultSizes(Operation *op) {
  return op->getOperands().take_back(countResultSizes(op));
}

OperandRange getInputs(Operation *op) { return op->getOperands().drop_back(countResultSizes(op)); }

TypedAttr getSplatValue(Value value) {
  // Simplifying leaves no long chain of views on a splat, so a short look is enough.
  constexpr int maxViews = 4;
  Operation *op = value.getDefiningOp();
  for (int views = 0; op && op->hasTrait<View>() && views < maxViews; ++views)
    op = op->getOperand(0).getDefiningOp();
  auto constant = dyn_cast_if_present<ConstantOp>(op);
  if (!constant)
    return {};
  auto dense = dyn_cast<DenseElementsAttr>(constant.getValue());
  if (!dense)
    return constant.getValue();
  return dense.isSplat() && !dense.empty() ? dense.getSplatValue<TypedAttr>() : TypedAttr();
}

static ArrayRef<int64_t> getStaticShape(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

static LogicalResult verifyShape(Operation *op, Value value, ArrayRef<int64_t> expected) {
  if (succeeded(verifyCompatibleShape(getStaticShape(value), expected)))
    return success();
  return op->emitOpError() << "has " << value.getType() << " where its other types give "
                           << RankedTensorType::get(expected, getElementTypeOrSelf(value));
}

static LogicalResult verifyAxes(Operation *op, ArrayRef<int64_t> axes, Value value) {
  int64_t previous = -1;
  for (int64_t axis : axes) {
    if (axis <= previous || axis >= std::ssize(getStaticShape(value)))
      return op->emitOpError() << "needs increasing axes of " << value.getType();
    previous = axis;
  }
  return success();
}

LogicalResult detail::verifySized(Operation *op) {
  auto isIndex = [](Type type) { return type.isIndex(); };
  size_t indexes = llvm::count_if(op->getOperandTypes(), isIndex);
  size_t wanted = countResultSizes(op);
  if (indexes == wanted || (indexes > wanted && isa<SliceOp, UpdateSliceOp, ListGetOp>(op)))
    return success();
  return op->emitOpError() << "needs " << wanted << " run-time sizes, but has " << indexes;
}

LogicalResult detail::verifyElementwise(Operation *op) {
  if (getBoolsLike(op->getOperand(0).getType()) != getBoolsLike(op->getResult(0).getType()))
    return op->emitOpError("must keep the shape");
  return success();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult BitcastOp::verify() {
  if (getElementTypeOrSelf(getInput()).getIntOrFloatBitWidth() !=
      getElementTypeOrSelf(getType()).getIntOrFloatBitWidth())
    return emitOpError("must keep the width");
  return success();
}

LogicalResult IotaOp::verify() { return verifyAxes(*this, getAxisAttr().getInt(), getResult()); }

LogicalResult ReshapeOp::verify() {
  RankedTensorType input = getInput().getType();
  if (input.hasStaticShape() && getType().hasStaticShape() &&
      input.getNumElements() != getType().getNumElements())
    return emitOpError("must keep the number of elements");
  return success();
}

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> input = getStaticShape(getInput());
  if (getAxes().size() != input.size())
    return emitOpError("needs one of `axes` for each axis of its input");
  if (failed(verifyAxes(*this, getAxes(), getResult())))
    return failure();
  SmallVector<int64_t> expected(getType().getShape());
  for (auto [size, axis] : llvm::zip(input, getAxes()))
    if (size != 1)
      expected[axis] = size;
  return verifyShape(*this, getResult(), expected);
}

LogicalResult TransposeOp::verify() {
  ArrayRef<int64_t> input = getStaticShape(getInput());
  if (getPermutation().size() != input.size() || !isPermutationVector(getPermutation()))
    return emitOpError("needs a permutation of its input's axes");
  return verifyShape(*this, getResult(), applyPermutation(input, getPermutation()));
}

LogicalResult SliceOp::verify() {
  int64_t rank = getInput().getType().getRank();
  if (getType().getRank() != rank || std::ssize(getStaticStarts()) != rank ||
      std::ssize(getStaticSteps()) != rank)
    return emitOpError("needs a start, a step and a size for each axis");
  return success();
}

LogicalResult ConcatOp::verify() {
  if (failed(verifyAxes(*this, getAxisAttr().getInt(), getResult())))
    return failure();
  SmallVector<int64_t> expected(getType().getShape());
  expected[getAxis()] = ShapedType::kDynamic;
  for (Value input : getInputs())
    if (failed(verifyShape(*this, input, expected)))
      return failure();
  return success();
}

template <typename Op>
static LogicalResult verifyWindows(Op op, Value whole, Value windows) {
  size_t count = op.getStrides().size();
  SmallVector<int64_t> expected(getStaticShape(whole));
  if (op.getDilations().size() != count || op.getAxis() + count > expected.size())
    return op.emitOpError("needs a stride and a dilation for each axis that windows slide over");
  int64_t *first = expected.begin() + op.getAxis();
  expected.insert(expected.erase(first, first + count), 2 * count, ShapedType::kDynamic);
  return verifyShape(op, windows, expected);
}

LogicalResult WindowsOp::verify() { return verifyWindows(*this, getInput(), getResult()); }
LogicalResult OverlapAddOp::verify() { return verifyWindows(*this, getResult(), getInput()); }

template <typename Op>
static LogicalResult verifyPicked(Op op, Value whole, Value picked) {
  if (failed(verifyAxes(op, op.getAxisAttr().getInt(), whole)))
    return failure();
  SmallVector<int64_t> expected(getStaticShape(whole));
  ArrayRef<int64_t> indices = getStaticShape(op.getIndices());
  expected.insert(expected.erase(expected.begin() + op.getAxis()), indices.begin(), indices.end());
  return verifyShape(op, picked, expected);
}

LogicalResult GatherOp::verify() { return verifyPicked(*this, getInput(), getResult()); }
LogicalResult ScatterOp::verify() { return verifyPicked(*this, getBase(), getUpdates()); }

template <typename Op>
static LogicalResult verifyReduction(Op op) {
  if (failed(verifyAxes(op, op.getAxes(), op.getInput())))
    return failure();
  SmallVector<int64_t> expected(getStaticShape(op.getInput()));
  for (int64_t axis : llvm::reverse(op.getAxes()))
    expected.erase(expected.begin() + axis);
  return verifyShape(op, op.getResult(), expected);
}

LogicalResult ReduceOp::verify() {
  return getCombiner() == Combiner::Replace ? emitOpError("cannot replace")
                                            : verifyReduction(*this);
}

LogicalResult ArgReduceOp::verify() {
  if (getCombiner() != Combiner::Max && getCombiner() != Combiner::Min)
    return emitOpError("needs `max` or `min`");
  return verifyReduction(*this);
}

LogicalResult ScanOp::verify() { return verifyAxes(*this, getAxisAttr().getInt(), getInput()); }

LogicalResult DotOp::verify() {
  SmallVector<int64_t> sizes(getType().getShape());
  SmallVector<int> uses(sizes.size(), 1);
  for (auto [operand, labels] :
       {std::pair(getLhs(), getLhsLabels()), std::pair(getRhs(), getRhsLabels())}) {
    if (labels.size() != getStaticShape(operand).size())
      return emitOpError("needs a label for each axis");
    for (auto [label, size] : llvm::zip(labels, getStaticShape(operand))) {
      if (label < 0 || llvm::count(labels, label) > 1)
        return emitOpError("needs distinct, non-negative labels in each operand");
      sizes.resize(std::max<size_t>(sizes.size(), label + 1), ShapedType::kDynamic);
      uses.resize(sizes.size());
      if (failed(verifyCompatibleDims({sizes[label], size})))
        return emitOpError() << "has two sizes for label " << label;
      sizes[label] = size;
      ++uses[label];
    }
  }
  if (llvm::any_of(uses, [](int count) { return count < 2; }))
    return emitOpError("needs each label in two of its three tensors");
  return success();
}

static LogicalResult verifyVariableUse(Operation *op, SymbolTableCollection &symbols,
                                       FlatSymbolRefAttr name, Type type) {
  auto variable = symbols.lookupNearestSymbolFrom<VariableOp>(op, name);
  if (!variable || variable.getType() != type)
    return op->emitOpError() << "needs " << name << " to be a variable of " << type;
  return success();
}

LogicalResult ReadOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyVariableUse(*this, symbols, getVariableAttr(), getType());
}

LogicalResult AssignOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (getVariables().size() != getValues().size())
    return emitOpError("needs a value for each variable");
  for (auto [name, value] : llvm::zip(getVariables().getAsRange<FlatSymbolRefAttr>(), getValues()))
    if (failed(verifyVariableUse(*this, symbols, name, value.getType())))
      return failure();
  return success();
}

void ExternOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getHasEffects())
    effects.emplace_back(MemoryEffects::Write::get());
}

NextOp WhileOp::getNext() { return cast<NextOp>(getBody()->getTerminator()); }

SmallVector<int64_t> WhileOp::getVaryingAxes(size_t carried) {
  return extractFromIntegerArrayAttr<int64_t>(getVarying()[carried]);
}

LogicalResult WhileOp::verifyRegions() {
  if (getBody()->getArgumentTypes() != getResultTypes() ||
      getInitial().getTypes() != getFinals().getTypes())
    return emitOpError("needs a body that takes the round and the carried values");
  auto next = dyn_cast<NextOp>(getBody()->getTerminator());
  if (!next || next.getValues().getTypes() != getFinals().getTypes())
    return emitOpError("needs a body that ends by handing on the carried values");
  if (getVarying().size() != getInitial().size())
    return emitOpError("needs the varying axes of each carried value");
  return success();
}

Value getSizeSource(Value tensor, int64_t axis) {
  while (true) {
    auto argument = dyn_cast<BlockArgument>(tensor);
    auto loop = dyn_cast_if_present<WhileOp>(argument ? argument.getOwner()->getParentOp()
                                                      : tensor.getDefiningOp());
    if (!loop)
      return tensor;
    size_t carried =
        (argument ? argument.getArgNumber() : cast<OpResult>(tensor).getResultNumber()) - 1;
    if (llvm::is_contained(loop.getVaryingAxes(carried), axis))
      return tensor;
    tensor = loop.getInitial()[carried];
  }
}

LogicalResult CustomGradientOp::verifyRegions() {
  Block &rule = getRule().front();
  if (!llvm::equal(rule.getArgumentTypes(), SmallVector<Type>(2, getType())))
    return emitOpError("needs a rule that takes the result and its cotangent");
  if (!llvm::equal(rule.getTerminator()->getOperandTypes(), getSources().getTypes()))
    return emitOpError("needs a rule that yields a cotangent for each source");
  return success();
}

} // namespace ingot
