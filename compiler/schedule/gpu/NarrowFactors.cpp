// dot(windows(pad(convert(x))), convert(w))  =>  dot(convert(windows(pad(x))), convert(w))
//
// Fusion leaves such a last conversion of 16-bit floats to the product's kernel, which then reads
// half the bytes and can hand them to tensor cores.

#include "compiler/schedule/gpu/Devices.h"
#include "compiler/schedule/gpu/RewriteForGpu.h"
#include "dialects/plan/Contraction.h"

using namespace mlir;

namespace ingot {

namespace {

/// A factor as 16-bit floats that were widened and then only moved.
struct Widened {
  Value source;
  /// The last comes first.
  SmallVector<Operation *> moves;
};

} // namespace

static bool padsWithZeros(Operation *op) {
  auto update = dyn_cast<UpdateSliceOp>(op);
  auto filler = dyn_cast_if_present<FloatAttr>(update ? getSplatValue(update.getBase()) : nullptr);
  return filler && filler.getValue().isPosZero();
}

static std::optional<Widened> findWidened(Value factor) {
  SmallVector<Operation *> moves;
  for (Operation *op = factor.getDefiningOp(); op && mayRunOnGpu(op);) {
    if (auto conversion = dyn_cast<ConvertOp>(op); conversion && plan::widensHalf(conversion))
      return Widened{conversion.getInput(), moves};
    if (!op->hasTrait<View>() && !padsWithZeros(op))
      break;
    moves.push_back(op);
    op = getInputs(op)[isa<UpdateSliceOp>(op) ? 1 : 0].getDefiningOp();
  }
  return std::nullopt;
}

static Value widenLast(const Widened &factor, TensorBuilder &b) {
  Value narrow = factor.source;
  Type type = getElementTypeOrSelf(narrow);
  for (Operation *move : llvm::reverse(factor.moves)) {
    SmallVector<Value> inputs{narrow};
    if (isa<UpdateSliceOp>(move))
      inputs.insert(inputs.begin(), b.full(b.getShape(move->getResult(0)), type, 0).getValue());
    Operation *copy = b.clone(*move);
    copy->setOperands(0, inputs.size(), inputs);
    narrow = copy->getResult(0);
    narrow.setType(cast<RankedTensorType>(narrow.getType()).clone(type));
  }
  return toWorkingType(b.wrap(narrow)).getValue();
}

void widenFactorsLast(DotOp op, TensorBuilder &b) {
  std::optional<Widened> lhs = findWidened(op.getLhs());
  std::optional<Widened> rhs = findWidened(op.getRhs());
  if (!lhs || !rhs || getElementTypeOrSelf(lhs->source) != getElementTypeOrSelf(rhs->source))
    return;
  b.attributeTo(op);
  op.getLhsMutable().assign(widenLast(*lhs, b));
  op.getRhsMutable().assign(widenLast(*rhs, b));
}

} // namespace ingot
