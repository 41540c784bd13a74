#ifndef INGOT_CONTROL_FLOW_PASSES_TD
#define INGOT_CONTROL_FLOW_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerExits : Pass<"flow-lower-exits", "::mlir::ModuleOp"> {
  let summary = "Turns `break`, `continue` and `return` into conditions and plain branches";
  let description = [{
    What follows a branch that leaves on one side moves into its other side. A branch that only
    sometimes leaves, or a loop, gives as further results whether it has left and with which
    values, and a new branch after it acts on that. Afterwards no op of `flow` is left.
  }];
  let dependentDialects = ["::ingot::IngotDialect"];
}

#endif
