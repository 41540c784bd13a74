// %c = arith.addi %a, %b : index  =>  %c = cast(arith.addi cast(%a), cast(%b) : i32)
//
// One walk is enough, since values that a loop carries are taken to be anything.

#include "compiler/codegen/cuda/NarrowIndices.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

using namespace mlir;

namespace ingot {

constexpr unsigned narrowBits = 32;

static bool isWide(Value value) {
  return value.getType().isIndex() || value.getType().isInteger(64);
}

namespace {

class Narrower {
public:
  explicit Narrower(MLIRContext *context) : b(context) {}
  void visit(Operation *op);

private:
  ConstantIntRanges getRange(Value value) const;
  bool isWithin(Value value, int64_t least, int64_t most) const;
  bool fits(Value value) const { return isWithin(value, INT32_MIN, INT32_MAX); }
  bool canNarrow(Operation *op) const;
  void inferRange(Operation *op);
  Value getNarrow(Value wide);
  void retype(Value value, const ConstantIntRanges &range);
  void narrowLoop(scf::ForOp loop);

  OpBuilder b;
  llvm::DenseMap<Value, ConstantIntRanges> ranges;
  llvm::DenseMap<Value, Value> narrowed;
};

ConstantIntRanges Narrower::getRange(Value value) const {
  auto known = ranges.find(value);
  if (known != ranges.end())
    return known->second;
  return ConstantIntRanges::maxRange(ConstantIntRanges::getStorageBitwidth(value.getType()));
}

bool Narrower::isWithin(Value value, int64_t least, int64_t most) const {
  ConstantIntRanges range = getRange(value);
  return range.smin().sge(least) && range.smax().sle(most);
}

void Narrower::inferRange(Operation *op) {
  auto inferring = dyn_cast<InferIntRangeInterface>(op);
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (!inferring || !llvm::all_of(op->getOperandTypes(), isInteger) ||
      !llvm::all_of(op->getResultTypes(), isInteger))
    return;
  SmallVector<IntegerValueRange> operands;
  operands.reserve(op->getNumOperands());
  for (Value operand : op->getOperands())
    operands.emplace_back(getRange(operand));
  inferring.inferResultRangesFromOptional(operands,
                                          [&](Value value, const IntegerValueRange &range) {
                                            if (!range.isUninitialized())
                                              ranges.try_emplace(value, range.getValue());
                                          });
}

bool Narrower::canNarrow(Operation *op) const {
  bool isUnsigned = isa<arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp>(op);
  if (!isUnsigned && !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MinSIOp,
                          arith::MaxSIOp, arith::AndIOp, arith::CmpIOp, arith::SelectOp>(op))
    return false;
  if (!isWide(op->getOperand(1)) ||
      (isa<arith::ShRUIOp>(op) && !isWithin(op->getOperand(1), 0, narrowBits - 1)))
    return false;
  auto isSmall = [&](Value value) {
    return isWithin(value, isUnsigned ? 0 : INT32_MIN, INT32_MAX);
  };
  return llvm::all_of(op->getOperands(), isSmall) && fits(op->getResult(0));
}

Value Narrower::getNarrow(Value wide) {
  if (Value narrow = narrowed.lookup(wide))
    return narrow;
  Type type = b.getIntegerType(narrowBits);
  if (wide.getType().isIndex())
    return b.createOrFold<arith::IndexCastOp>(wide.getLoc(), type, wide);
  return b.createOrFold<arith::TruncIOp>(wide.getLoc(), type, wide);
}

/// Makes `value` narrow, and widens it again for its users.
void Narrower::retype(Value value, const ConstantIntRanges &range) {
  Type type = value.getType();
  value.setType(b.getIntegerType(narrowBits));
  b.setInsertionPointAfterValue(value);
  Operation *widening =
      type.isIndex() ? arith::IndexCastOp::create(b, value.getLoc(), type, value).getOperation()
                     : arith::ExtSIOp::create(b, value.getLoc(), type, value).getOperation();
  Value wide = widening->getResult(0);
  value.replaceAllUsesExcept(wide, widening);
  ranges.erase(value);
  ranges.try_emplace(wide, range);
  narrowed[wide] = value;
}

void Narrower::narrowLoop(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  APInt first = getRange(loop.getLowerBound()).smin();
  APInt end = getRange(loop.getUpperBound()).smax();
  if (!isWide(counter) || end.sle(first))
    return;
  ConstantIntRanges range = ConstantIntRanges::fromSigned(first, end - 1);
  ranges.try_emplace(counter, range);
  if (!fits(loop.getLowerBound()) || !fits(loop.getUpperBound()) ||
      !isWithin(loop.getStep(), INT32_MIN, INT32_MAX - std::max<int64_t>(end.getSExtValue(), 0)))
    return;
  b.setInsertionPoint(loop);
  loop.setLowerBound(getNarrow(loop.getLowerBound()));
  loop.setUpperBound(getNarrow(loop.getUpperBound()));
  loop.setStep(getNarrow(loop.getStep()));
  retype(counter, range);
}

void Narrower::visit(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return narrowLoop(loop);
  inferRange(op);
  if (isa<arith::IndexCastOp>(op) && isWide(op->getResult(0)))
    if (Value narrow = narrowed.lookup(op->getOperand(0)))
      narrowed[op->getResult(0)] = narrow;
  if (!canNarrow(op))
    return;

  b.setInsertionPoint(op);
  for (OpOperand &operand : op->getOpOperands())
    if (isWide(operand.get()))
      operand.set(getNarrow(operand.get()));
  // That lets LLVM move constant offsets into addresses.
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    op->setAttr(cast<arith::ArithIntegerOverflowFlagsInterface>(op).getIntegerOverflowAttrName(),
                b.getAttr<arith::IntegerOverflowFlagsAttr>(arith::IntegerOverflowFlags::nsw));
  if (Value result = op->getResult(0); isWide(result))
    retype(result, getRange(result));
}

} // namespace

void narrowIndices(Operation *kernel) {
  SmallVector<Operation *> ops;
  kernel->walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  Narrower narrower(kernel->getContext());
  for (Operation *op : ops)
    narrower.visit(op);
}

} // namespace ingot
