#include "compiler/control_flow/FlowOps.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

#include "compiler/control_flow/FlowDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "compiler/control_flow/FlowTypes.cpp.inc"

#define GET_OP_CLASSES
#include "compiler/control_flow/FlowOps.cpp.inc"

namespace ingot::flow {

void FlowDialect::initialize() {
  addTypes<LabelType>();
  addOperations<LeaveOp, ScopeOp>();
}

SmallVector<LeaveOp> ScopeOp::getLeaves() {
  return llvm::map_to_vector(getLabel().getUsers(),
                             [](Operation *user) { return cast<LeaveOp>(user); });
}

LogicalResult ScopeOp::verifyRegions() {
  if (getBody()->getNumArguments() != 1 || !isa<LabelType>(getLabel().getType()))
    return emitOpError("needs a body that takes a label");
  for (Operation *user : getLabel().getUsers()) {
    auto leave = dyn_cast<LeaveOp>(user);
    if (!leave || !llvm::equal(leave.getValues().getTypes(), getResultTypes()))
      return emitOpError("can only be left with a value for each result");
    for (Operation *op = user->getParentOp(); op != *this; op = op->getParentOp())
      if (!isa<scf::IfOp, WhileOp, ScopeOp>(op))
        return emitOpError("can only be left through branches, loops and scopes");
  }
  return success();
}

ScopeOp createScope(OpBuilder &b, Location location, TypeRange resultTypes,
                    Location labelLocation) {
  auto scope = ScopeOp::create(b, location, resultTypes);
  scope.getRegion().emplaceBlock().addArgument(b.getType<LabelType>(), labelLocation);
  return scope;
}

Operation *changeResults(Operation *op, TypeRange resultTypes) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), resultTypes, op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *replacement = OpBuilder(op).create(state);
  for (auto [before, after] : llvm::zip(op->getResults(), replacement->getResults()))
    before.replaceAllUsesWith(after);
  op->erase();
  return replacement;
}

} // namespace ingot::flow
