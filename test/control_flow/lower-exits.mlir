// RUN: ingot-opt %s --flow-lower-exits | FileCheck %s --implicit-check-not=flow.

// CHECK-LABEL: @rest_moves_into_the_other_side
//  CHECK-SAME:   %[[C:.+]]: i1, %[[X:.+]]: tensor<f32>
//       CHECK:   %[[Y:.+]] = scf.if %[[C]]
//  CHECK-NEXT:     scf.yield %[[X]]
//  CHECK-NEXT:   } else {
//  CHECK-NEXT:     %[[ROOT:.+]] = ingot.sqrt %[[X]]
//  CHECK-NEXT:     scf.yield %[[ROOT]]
//       CHECK:   return %[[Y]]
func.func @rest_moves_into_the_other_side(%c: i1, %x: tensor<f32>) -> tensor<f32> {
  %y = flow.scope -> tensor<f32> {
  ^bb0(%return: !flow.label):
    scf.if %c {
      flow.leave %return, %x : tensor<f32>
    }
    %root = ingot.sqrt %x : tensor<f32>
    flow.leave %return, %root : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: @nested_exit_reports_only_a_condition
//  CHECK-SAME:   %[[A:[^:]+]]: i1, %[[B:[^:]+]]: i1, %[[X:.+]]: tensor<f32>
//       CHECK:   %[[LEFT:.+]] = scf.if %[[A]] -> (i1)
//   CHECK-NOT:     scf.if
//       CHECK:     scf.yield %[[B]] : i1
//       CHECK:   scf.if %[[LEFT]] -> (tensor<f32>)
//  CHECK-NEXT:     scf.yield %[[X]]
//  CHECK-NEXT:   } else {
//  CHECK-NEXT:     ingot.sqrt
func.func @nested_exit_reports_only_a_condition(%a: i1, %b: i1, %x: tensor<f32>) -> tensor<f32> {
  %y = flow.scope -> tensor<f32> {
  ^bb0(%return: !flow.label):
    scf.if %a {
      scf.if %b {
        flow.leave %return, %x : tensor<f32>
      }
    }
    %root = ingot.sqrt %x : tensor<f32>
    flow.leave %return, %root : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: @return_ends_a_loop_that_carries_its_value_out
//       CHECK:   %[[FINALS:[^ ]+]]:3 = ingot.while {{.*}} varying {{\[}}[], [], [0]] : tensor<?xf32>, i1, tensor<?xf32>
//       CHECK:     ingot.next
//       CHECK:   scf.if %[[FINALS]]#1
//  CHECK-NEXT:     scf.yield %[[FINALS]]#2
//  CHECK-NEXT:   } else {
//  CHECK-NEXT:     scf.yield %[[FINALS]]#0
func.func @return_ends_a_loop_that_carries_its_value_out(%c: i1, %x: tensor<?xf32>) -> tensor<?xf32> {
  %n = ingot.dim %x, 0 : tensor<?xf32>
  %y = flow.scope -> tensor<?xf32> {
  ^bb0(%return: !flow.label):
    %rounds, %last = ingot.while %c(%x) varying [[]] : tensor<?xf32> {
    ^bb0(%round: index, %carried: tensor<?xf32>):
      %root = ingot.sqrt %carried [%n] : tensor<?xf32>
      %done = arith.cmpi eq, %round, %n : index
      scf.if %done {
        flow.leave %return, %root : tensor<?xf32>
      }
      ingot.next %c, %root : tensor<?xf32>
    }
    flow.leave %return, %last : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @code_after_a_leave_goes
//   CHECK-NOT:   ingot.sqrt
//       CHECK:   return %arg0
func.func @code_after_a_leave_goes(%x: tensor<f32>) -> tensor<f32> {
  %y = flow.scope -> tensor<f32> {
  ^bb0(%outer: !flow.label):
    %z = flow.scope -> tensor<f32> {
    ^bb0(%inner: !flow.label):
      flow.leave %outer, %x : tensor<f32>
    }
    %root = ingot.sqrt %z : tensor<f32>
    flow.leave %outer, %root : tensor<f32>
  }
  return %y : tensor<f32>
}
