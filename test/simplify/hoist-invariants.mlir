// RUN: ingot-opt %s --ingot-hoist-invariants --ingot-fold --ingot-remove-dead-code | FileCheck %s

ingot.variable @v "v" : tensor<4xf32>

// CHECK-LABEL: @scalars_need_no_condition_and_leave_branches
//  CHECK-NEXT:   ingot.exp
//  CHECK-NEXT:   ingot.while
func.func @scalars_need_no_condition_and_leave_branches(%x: tensor<f32>, %go: i1, %c: i1)
    -> tensor<f32> {
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<f32> {
  ^bb0(%round: index, %carried: tensor<f32>):
    %next = scf.if %c -> tensor<f32> {
      %factor = ingot.exp %x : tensor<f32>
      %product = ingot.mul %carried, %factor : tensor<f32>
      scf.yield %product : tensor<f32>
    } else {
      scf.yield %carried : tensor<f32>
    }
    ingot.next %c, %next : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: @tensors_wait_for_a_first_round_and_results_keep_their_sizes
//       CHECK:   %[[N:.+]] = ingot.dim
//  CHECK-NEXT:   %[[Y:.+]] = scf.if %arg1
//  CHECK-NEXT:     ingot.exp
//       CHECK:     ingot.while
//       CHECK:   } else {
//  CHECK-NEXT:     scf.yield %arg0
//       CHECK:   ingot.reshape %[[Y]] [%[[N]]]
func.func @tensors_wait_for_a_first_round_and_results_keep_their_sizes(%x: tensor<?xf32>, %go: i1,
                                                                       %c: i1) -> tensor<?xf32> {
  %n = ingot.dim %x, 0 : tensor<?xf32>
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<?xf32> {
  ^bb0(%round: index, %carried: tensor<?xf32>):
    %factor = ingot.exp %x [%n] : tensor<?xf32>
    %product = ingot.mul %carried, %factor [%n] : tensor<?xf32>
    ingot.next %c, %product : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @views_and_work_in_branches_stay
//  CHECK-NEXT:   ingot.while
//       CHECK:     scf.if
//  CHECK-NEXT:       ingot.exp
func.func @views_and_work_in_branches_stay(%x: tensor<f32>, %go: i1) {
  %rounds, %last = ingot.while %go (%go) varying [[]] : i1 {
  ^bb0(%round: index, %c: i1):
    %repeated = ingot.broadcast %x axes [] : tensor<f32> -> tensor<4xf32>
    scf.if %c {
      %exp = ingot.exp %repeated : tensor<4xf32>
      ingot.assign [@v] = %exp : tensor<4xf32>
    }
    ingot.next %c, %c : i1
  }
  return
}

// CHECK-LABEL: @read_leaves_a_nest_with_its_check
//       CHECK:   ingot.is_initialized
//  CHECK-NEXT:   ingot.check
//  CHECK-NEXT:   ingot.read
//  CHECK-NEXT:   ingot.while
//       CHECK:     ingot.while
func.func @read_leaves_a_nest_with_its_check(%x: tensor<4xf32>, %c: i1) -> tensor<4xf32> {
  %true = arith.constant true
  %outer:2 = ingot.while %true (%x) varying [[]] : tensor<4xf32> {
  ^bb0(%i: index, %start: tensor<4xf32>):
    %inner:2 = ingot.while %true (%start) varying [[]] : tensor<4xf32> {
    ^bb0(%j: index, %carried: tensor<4xf32>):
      %ready = ingot.is_initialized @v
      ingot.check %ready else 9 "missing"
      %read = ingot.read @v : tensor<4xf32>
      %sum = ingot.add %carried, %read : tensor<4xf32>
      ingot.next %c, %sum : tensor<4xf32>
    }
    ingot.next %c, %inner#1 : tensor<4xf32>
  }
  return %outer#1 : tensor<4xf32>
}

// CHECK-LABEL: @assigned_variable_is_checked_once_but_read_each_round
//       CHECK:   ingot.check
//       CHECK:   ingot.while
//       CHECK:     ingot.read
func.func @assigned_variable_is_checked_once_but_read_each_round(%go: i1, %c: i1) {
  %rounds = ingot.while %go () varying [] {
  ^bb0(%round: index):
    %ready = ingot.is_initialized @v
    ingot.check %ready else 9 "missing"
    %read = ingot.read @v : tensor<4xf32>
    %negated = ingot.neg %read : tensor<4xf32>
    ingot.assign [@v] = %negated : tensor<4xf32>
    ingot.next %c
  }
  return
}

// CHECK-LABEL: @check_stays_behind_an_effect_and_its_read_behind_it
//  CHECK-NEXT:   ingot.while
//       CHECK:     ingot.extern
//  CHECK-NEXT:     ingot.is_initialized
//  CHECK-NEXT:     ingot.check
//  CHECK-NEXT:     ingot.read
func.func @check_stays_behind_an_effect_and_its_read_behind_it(%x: tensor<4xf32>, %go: i1, %c: i1)
    -> tensor<4xf32> {
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<4xf32> {
  ^bb0(%round: index, %carried: tensor<4xf32>):
    ingot.extern effects "print"() : () -> ()
    %ready = ingot.is_initialized @v
    ingot.check %ready else 9 "missing"
    %read = ingot.read @v : tensor<4xf32>
    ingot.next %c, %read : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @only_what_needs_no_check_passes_one
//       CHECK:   ingot.dot
//       CHECK:   ingot.while
//       CHECK:     ingot.check {{.*}} "varies"
//  CHECK-NEXT:     ingot.check {{.*}} "fixed"
//  CHECK-NEXT:     ingot.reshape
//  CHECK-NEXT:     ingot.dot
//  CHECK-NEXT:     ingot.list_get
func.func @only_what_needs_no_check_passes_one(%x: tensor<?xf32>, %y: tensor<?xf32>,
                                               %list: !ingot.list<tensor<f32>>, %go: i1, %c: i1) {
  %n = ingot.dim %x, 0 : tensor<?xf32>
  %m = ingot.dim %y, 0 : tensor<?xf32>
  %rounds = ingot.while %go () varying [] {
  ^bb0(%round: index):
    %fits = arith.cmpi slt, %round, %m : index
    ingot.check %fits else 3 "varies"
    ingot.check %c else 3 "fixed"
    %renamed = ingot.reshape %x : tensor<?xf32> -> tensor<4xf32>
    %square = ingot.dot %x [0], %x [0] : tensor<?xf32>, tensor<?xf32> -> tensor<f32>
    %mixed = ingot.dot %x [0], %y [0] : tensor<?xf32>, tensor<?xf32> -> tensor<f32>
    %element = ingot.list_get %list at %n : !ingot.list<tensor<f32>>
    ingot.extern effects "print"(%renamed, %square, %mixed, %element)
        : (tensor<4xf32>, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
    ingot.next %fits
  }
  return
}

// CHECK-LABEL: @no_tensor_passes_a_check_that_always_fails
//       CHECK:   ingot.check {{.*}} "outside {}"
//  CHECK-NEXT:   ingot.slice
func.func @no_tensor_passes_a_check_that_always_fails(%x: tensor<2xf32>, %go: i1) {
  %false = arith.constant false
  %rounds = ingot.while %go () varying [] {
  ^bb0(%round: index):
    ingot.check %false else 3 "outside {}" (%round : index)
    %part = ingot.slice %x from [7] step [1] : tensor<2xf32> -> tensor<4xf32>
    %exp = ingot.exp %part : tensor<4xf32>
    ingot.assign [@v] = %exp : tensor<4xf32>
    ingot.next %go
  }
  return
}
