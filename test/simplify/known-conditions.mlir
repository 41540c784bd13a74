// RUN: ingot-opt %s --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @loop_of_no_rounds
//  CHECK-NEXT:   %[[ZERO:.+]] = arith.constant 0 : index
//  CHECK-NEXT:   return %[[ZERO]], %arg0
func.func @loop_of_no_rounds(%x: tensor<f32>) -> (index, tensor<f32>) {
  %false = arith.constant false
  %rounds, %y = ingot.while %false (%x) varying [[]] : tensor<f32> {
  ^bb0(%round: index, %carried: tensor<f32>):
    ingot.check %false else 3 "never"
    %negated = ingot.neg %carried : tensor<f32>
    ingot.next %false, %negated : tensor<f32>
  }
  return %rounds, %y : index, tensor<f32>
}

// CHECK-LABEL: @branch_around_decides_a_branch_inside
//       CHECK:   } else {
//  CHECK-NEXT:     scf.yield %arg1
func.func @branch_around_decides_a_branch_inside(%a: index, %b: index, %c: i1) -> index {
  %outer = scf.if %c -> index {
    scf.yield %a : index
  } else {
    %inner = scf.if %c -> index {
      scf.yield %a : index
    } else {
      scf.yield %b : index
    }
    scf.yield %inner : index
  }
  return %outer : index
}

// CHECK-LABEL: @nothing_in_a_body_holds_after_it
//       CHECK:   ingot.next
//  CHECK-NEXT:   }
//  CHECK-NEXT:   ingot.check %arg1
//  CHECK-NEXT:   ingot.check %arg2
//  CHECK-NEXT:   ingot.neg
func.func @nothing_in_a_body_holds_after_it(%x: tensor<f32>, %go: i1, %holds: i1) -> tensor<f32> {
  %rounds = ingot.while %go () varying [] {
  ^bb0(%round: index):
    %inside = ingot.neg %x : tensor<f32>
    ingot.check %holds else 3 "inside {}" (%inside : tensor<f32>)
    ingot.next %go
  }
  ingot.check %go else 3 "after"
  ingot.check %holds else 3 "after"
  %after = ingot.neg %x : tensor<f32>
  return %after : tensor<f32>
}

// CHECK-LABEL: @count_bounds_the_round_despite_a_break
//   CHECK-NOT:   "present"
//       CHECK:   "following"
func.func @count_bounds_the_round_despite_a_break(%n: index, %stop: i1) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %false = arith.constant false
  %any = arith.cmpi slt, %zero, %n : index
  %rounds = ingot.while %any () varying [] {
  ^bb0(%round: index):
    %exists = arith.cmpi slt, %round, %n : index
    ingot.check %exists else 3 "present"
    %again = scf.if %stop -> i1 {
      scf.yield %false : i1
    } else {
      %following = arith.addi %round, %one : index
      %more = arith.cmpi slt, %following, %n : index
      scf.yield %more : i1
    }
    %after = arith.addi %round, %one : index
    %follows = arith.cmpi slt, %after, %n : index
    ingot.check %follows else 3 "following"
    ingot.next %again
  }
  return
}

// CHECK-LABEL: @count_does_not_bound_a_first_round_that_ignores_it
//       CHECK:   "present"
func.func @count_does_not_bound_a_first_round_that_ignores_it(%n: index, %go: i1) {
  %one = arith.constant 1 : index
  %rounds = ingot.while %go () varying [] {
  ^bb0(%round: index):
    %exists = arith.cmpi slt, %round, %n : index
    ingot.check %exists else 3 "present"
    %following = arith.addi %round, %one : index
    %more = arith.cmpi slt, %following, %n : index
    ingot.next %more
  }
  return
}

// CHECK-LABEL: @count_that_is_clamped_still_bounds_the_round
//   CHECK-NOT:   ingot.check
func.func @count_that_is_clamped_still_bounds_the_round(%n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.maxsi %n, %one : index
  %count = arith.subi %end, %one : index
  %any = arith.cmpi slt, %zero, %count : index
  %rounds = ingot.while %any () varying [] {
  ^bb0(%round: index):
    %following = arith.addi %round, %one : index
    %exists = arith.cmpi slt, %following, %n : index
    ingot.check %exists else 3 "following"
    %more = arith.cmpi slt, %following, %count : index
    ingot.next %more
  }
  return
}
