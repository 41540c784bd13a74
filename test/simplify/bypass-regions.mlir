// RUN: ingot-opt %s --ingot-bypass-regions --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @unchanged_through_a_loop_and_a_branch
//  CHECK-NEXT:   return %arg0
func.func @unchanged_through_a_loop_and_a_branch(%x: tensor<4xf32>, %go: i1) -> tensor<4xf32> {
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<4xf32> {
  ^bb0(%round: index, %carried: tensor<4xf32>):
    %same = scf.if %go -> tensor<4xf32> {
      scf.yield %carried : tensor<4xf32>
    } else {
      scf.yield %carried : tensor<4xf32>
    }
    ingot.next %go, %same : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @swapped_or_replaced_values_change
//       CHECK:   %{{.+}}, %[[FINALS:.+]]:3 = ingot.while
//       CHECK:   return %[[FINALS]]#0, %[[FINALS]]#2
func.func @swapped_or_replaced_values_change(%x: index, %y: index, %go: i1) -> (index, index) {
  %all:4 = ingot.while %go (%x, %y, %x) varying [[], [], []] : index, index, index {
  ^bb0(%round: index, %a: index, %b: index, %c: index):
    ingot.next %go, %b, %a, %y : index, index, index
  }
  return %all#1, %all#3 : index, index
}

// CHECK-LABEL: @twins_are_carried_once
//       CHECK:   %{{.+}}, %[[FINAL:[a-z]+]] = ingot.while
//       CHECK:   return %[[FINAL]], %[[FINAL]]
func.func @twins_are_carried_once(%x: index, %go: i1) -> (index, index) {
  %all:3 = ingot.while %go (%x, %x) varying [[], []] : index, index {
  ^bb0(%round: index, %a: index, %b: index):
    ingot.next %go, %round, %round : index, index
  }
  return %all#1, %all#2 : index, index
}

// CHECK-LABEL: @undefined_gives_way_to_an_outer_value_only
//       CHECK:   %[[BRANCH:.+]] = scf.if
//       CHECK:   return %arg0, %[[BRANCH]]
func.func @undefined_gives_way_to_an_outer_value_only(%x: tensor<4xf32>, %c: i1)
    -> (tensor<4xf32>, tensor<4xf32>) {
  %both:2 = scf.if %c -> (tensor<4xf32>, tensor<4xf32>) {
    %any = ingot.undefined : tensor<4xf32>
    scf.yield %any, %any : tensor<4xf32>, tensor<4xf32>
  } else {
    %inner = ingot.neg %x : tensor<4xf32>
    scf.yield %x, %inner : tensor<4xf32>, tensor<4xf32>
  }
  return %both#0, %both#1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @undefined_elements_of_a_given_size_stay
//       CHECK:   scf.if
func.func @undefined_elements_of_a_given_size_stay(%x: tensor<?xf32>, %c: i1) -> tensor<?xf32> {
  %n = arith.constant 0 : index
  %y = scf.if %c -> tensor<?xf32> {
    %room = ingot.undefined [%n] : tensor<?xf32>
    scf.yield %room : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

!tape = !ingot.list<tensor<f32>>

// CHECK-LABEL: @only_tapes_of_one_value_from_an_empty_start_are_one
//       CHECK:   %{{.+}}, %[[FINALS:.+]]:2 = ingot.while
//       CHECK:   return %[[FINALS]]#0, %[[FINALS]]#0, %[[FINALS]]#1
func.func @only_tapes_of_one_value_from_an_empty_start_are_one(%x: tensor<f32>, %old: !tape, %go: i1)
    -> (!tape, !tape, !tape) {
  %empty = ingot.empty_list : !tape
  %other = ingot.empty_list : !tape
  %all:4 = ingot.while %go (%empty, %other, %old) varying [[], [], []] : !tape, !tape, !tape {
  ^bb0(%round: index, %a: !tape, %b: !tape, %c: !tape):
    %first = ingot.list_append %a, %x : !tape
    %second = ingot.list_append %b, %x : !tape
    %third = ingot.list_append %c, %x : !tape
    ingot.next %go, %first, %second, %third : !tape, !tape, !tape
  }
  return %all#1, %all#2, %all#3 : !tape, !tape, !tape
}

// CHECK-LABEL: @tensors_without_elements_are_equal
//       CHECK:   %[[Y:.+]] = ingot.neg
//       CHECK:   return %[[Y]]
func.func @tensors_without_elements_are_equal(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %y = ingot.neg %x [%n] : tensor<?xf32>
  %empty = arith.cmpi eq, %n, %c0 : index
  %z = scf.if %empty -> tensor<?xf32> {
    %other = ingot.abs %x [%n] : tensor<?xf32>
    scf.yield %other : tensor<?xf32>
  } else {
    scf.yield %y : tensor<?xf32>
  }
  return %z : tensor<?xf32>
}
