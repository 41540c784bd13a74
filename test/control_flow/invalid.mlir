// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @no_label() {
  // expected-error @+1 {{needs a body that takes a label}}
  flow.scope {
  ^bb0(%other: i1):
  }
  return
}

// -----

func.func @value_missing() {
  // expected-error @+1 {{can only be left with a value for each result}}
  %y = flow.scope -> i1 {
  ^bb0(%label: !flow.label):
    flow.leave %label
  }
  return
}

// -----

func.func @left_through_another_op(%n: index) {
  // expected-error @+1 {{can only be left through branches, loops and scopes}}
  flow.scope {
  ^bb0(%label: !flow.label):
    scf.for %i = %n to %n step %n {
      flow.leave %label
    }
  }
  return
}
