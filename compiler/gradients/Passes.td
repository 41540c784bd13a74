#ifndef INGOT_GRADIENTS_PASSES_TD
#define INGOT_GRADIENTS_PASSES_TD

include "mlir/Pass/PassBase.td"

def Differentiate : Pass<"ingot-differentiate", "::mlir::ModuleOp"> {
  let summary = "Replaces each `ingot.gradient` with the ops that compute it";
  let description = [{
    Reverse mode, on core ops. Gradients are expanded in order, and the rules emit only ops that
    have rules, so a later one can differentiate an earlier one. Afterwards `watch`,
    `stop_gradient`, `custom_gradient` and `no_gradient` give way to their inputs.

    A loop or branch on the way gets further results, which hand out what its backward one needs. A
    gradient inside a loop takes what that loop carries in as a constant.

    An input that the output does not depend on gets zeros and a warning. A gradient through
    `no_gradient`, or through a routine without a rule, is an error.
  }];
  let dependentDialects = ["::ingot::IngotDialect"];
}

#endif
