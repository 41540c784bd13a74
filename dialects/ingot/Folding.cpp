#include "dialects/ingot/Folding.h"

#include "dialects/ingot/IngotOps.h"

using namespace mlir;

namespace ingot {

OpFoldResult foldOp(Operation *op, ArrayRef<Attribute> operands) {
  if (isa<ToScalarOp>(op))
    if (auto source = op->getOperand(0).getDefiningOp<FromScalarOp>())
      return source.getInput();
  return {};
}

} // namespace ingot
