// The passes that treat all rounds of a loop at once. They need a loop whose number of rounds is
// known when it starts, which is said to be *counted*.

#ifndef INGOT_LOOP_PASSES_TD
#define INGOT_LOOP_PASSES_TD

include "mlir/Pass/PassBase.td"

class LoopPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::ingot::IngotDialect"];
}

def CountRounds : LoopPass<"ingot-count-rounds"> {
  let summary = "Puts counters and the lengths of lists in terms of the number of the round";
  let description = [{
    A loop that only compares counters with fixed bounds, as TensorFlow's do, becomes counted. A
    list that is popped in each round is read where it lies, and so are rows that are read once.
  }];
}

def StackTapes : LoopPass<"ingot-stack-tapes"> {
  let summary = "Turns a list that gets one element in each round into the rows of a tensor";
  let description = [{
    An element that is cheap to find from the number of its round is not saved at all.
  }];
}

def MoveProducts : LoopPass<"ingot-move-products"> {
  let summary = "Does the matrix products that no round waits for as one, before or after the loop";
  let description = [{
    Sums over the rounds, and rows that are only written, are computed after the loop. A product of
    a row with a fixed matrix is computed before it. Sums of floats change their order. New storage
    is kept in proportion to the rows that the loop reads and writes as it is.
  }];
}

def JoinInRows : LoopPass<"ingot-join-in-rows"> {
  let summary = "Writes the parts of a concatenation straight to the row that saves it";
}

#endif
