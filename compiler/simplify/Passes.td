// Each of these passes goes through a function once.

#ifndef INGOT_SIMPLIFY_PASSES_TD
#define INGOT_SIMPLIFY_PASSES_TD

include "mlir/Pass/PassBase.td"

class SimplifyPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::ingot::IngotDialect"];
}

def ForwardState : SimplifyPass<"ingot-forward-state"> {
  let summary = "Replaces reads of variables with values that are already at hand";
  let description = [{
    A `read` gives way to the last value assigned or read, and `is_initialized` to true once an
    assignment, a check or a branch has shown it. It must follow differentiation, since a gradient
    does not pass through an assignment.
  }];
}

def Fold : SimplifyPass<"ingot-fold"> {
  let summary = "Folds ops, and shares equal ones";
  let description = [{
    A run-time size that turns out to be constant becomes part of the type, and a branch whose
    condition does is resolved. A check goes if it always holds, or if an earlier one has tested its
    condition. Ops on different devices are not equal.
  }];
}

def PrepareFusion : SimplifyPass<"ingot-prepare-fusion"> {
  let summary = "Moves views to where they cost nothing";
  let description = [{
    Chains of views merge, transposes go into the labels of a `dot`, elementwise ops move ahead of
    broadcasts, and a reshape moves behind the elementwise ops on a `dot`. No result changes.
  }];
}

def RemoveDeadCode : SimplifyPass<"ingot-remove-dead-code"> {
  let summary = "Erases ops that have neither users nor effects";
}

#endif
