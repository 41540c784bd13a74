// Each of these passes takes time linear in a function, times its depth of nesting at worst.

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
    A run-time size that turns out to be constant becomes part of the type. A condition is known if
    it is constant, or if an earlier check or a branch or loop around has tested it, or if it
    follows from a loop's count. Then a branch is resolved, a loop of no rounds goes, and so does a
    check that holds. Ops on different devices are not equal.
  }];
}

def ForwardLists : SimplifyPass<"ingot-forward-lists"> {
  let summary = "Finds the length and the elements of a list that appends build from an empty one";
  let description = [{ The length of a loop's tape is its number of rounds. }];
}

def BypassRegions : SimplifyPass<"ingot-bypass-regions"> {
  let summary = "Replaces carried values and results of branches with the values that they equal";
  let description = [{
    A carried value that never changes is its initial value. A result that is the same on both
    sides, or undefined on one, is that value. Two that are made alike are one.
  }];
}

def FlattenBranches : SimplifyPass<"ingot-flatten-branches"> {
  let summary = "Turns a branch with a little work on scalars, and no effects, into selects";
}

def CheckVariablesEarly : SimplifyPass<"ingot-check-variables-early"> {
  let summary = "Takes out of a loop the initialization checks that other checks precede";
}

def HoistInvariants : SimplifyPass<"ingot-hoist-invariants"> {
  let summary = "Moves what is the same in every round ahead of its loop";
  let description = [{
    Only work on scalars leaves a branch, or runs if the loop has no round. Nothing that can fail
    passes an effect or a check that stays, and another op passes such a check only if its shapes
    show that it needs none.
  }];
}

def PrepareFusion : SimplifyPass<"ingot-prepare-fusion"> {
  let summary = "Moves views to where they cost nothing";
  let description = [{
    Chains of views merge, transposes go into the labels of a `dot`, elementwise ops move ahead of
    broadcasts, and a reshape moves behind the elementwise ops on a `dot`. No result changes.
  }];
}

def FoldWeights : SimplifyPass<"ingot-fold-weights"> {
  let summary = "Works out constant weights and their batch norms at compile time";
  let description = [{
    A short expression of constants, however large they are, is evaluated where a `dot` or a
    `broadcast` would need it stored. Constant factors for the channels of a `dot` go into its
    constant weights, and the terms around them become one bias.
  }];
}

def RemoveDeadCode : SimplifyPass<"ingot-remove-dead-code"> {
  let summary = "Erases the ops, carried values and results that no effect or fetch needs";
}

#endif
