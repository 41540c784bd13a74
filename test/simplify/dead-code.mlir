// RUN: ingot-opt %s --ingot-remove-dead-code | FileCheck %s

ingot.variable @v "v" : tensor<4xf32>

// CHECK-LABEL: @unused_chain_and_empty_branch
//  CHECK-NEXT:   return
func.func @unused_chain_and_empty_branch() {
  %x = ingot.read @v : tensor<4xf32>
  %ready = ingot.is_initialized @v
  scf.if %ready {
    %y, %places = ingot.extern "unique"(%x) : (tensor<4xf32>) -> (tensor<?xf32>, tensor<4xi32>)
  }
  return
}

// CHECK-LABEL: @effects_stay
//  CHECK-NEXT:   ingot.check
//  CHECK-NEXT:   ingot.extern effects
//  CHECK-NEXT:   ingot.assign
func.func @effects_stay(%x: tensor<4xf32>, %holds: i1) {
  ingot.check %holds else 3 "failed"
  %unused = ingot.extern effects "next"() : () -> tensor<i64>
  ingot.assign [@v] = %x : tensor<4xf32>
  return
}

// CHECK-LABEL: @unused_tape
//       CHECK:   ingot.while %arg1{{ ?}}(%arg0) varying {{\[}}[0]] : tensor<?xf32> {
//   CHECK-NOT:   list
func.func @unused_tape(%x: tensor<?xf32>, %go: i1) -> tensor<?xf32> {
  %empty = ingot.empty_list : !ingot.list<tensor<?xf32>>
  %rounds, %tape, %y = ingot.while %go (%empty, %x) varying [[], [0]]
      : !ingot.list<tensor<?xf32>>, tensor<?xf32> {
  ^bb0(%round: index, %list: !ingot.list<tensor<?xf32>>, %carried: tensor<?xf32>):
    %longer = ingot.list_append %list, %carried : !ingot.list<tensor<?xf32>>
    ingot.next %go, %longer, %x : !ingot.list<tensor<?xf32>>, tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @carried_values_that_steer_or_feed_others_stay
//       CHECK:   ingot.while %arg1{{ ?}}(%arg0, %arg0, %arg1)
func.func @carried_values_that_steer_or_feed_others_stay(%x: tensor<f32>, %go: i1) -> tensor<f32> {
  %all:4 = ingot.while %go (%x, %x, %go) varying [[], [], []] : tensor<f32>, tensor<f32>, i1 {
  ^bb0(%round: index, %a: tensor<f32>, %b: tensor<f32>, %again: i1):
    ingot.next %again, %b, %a, %go : tensor<f32>, tensor<f32>, i1
  }
  return %all#1 : tensor<f32>
}

// CHECK-LABEL: @loop_without_effects_or_users
//  CHECK-NEXT:   return
func.func @loop_without_effects_or_users(%x: tensor<f32>, %go: i1) {
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<f32> {
  ^bb0(%round: index, %carried: tensor<f32>):
    %negated = ingot.neg %carried : tensor<f32>
    ingot.next %go, %negated : tensor<f32>
  }
  return
}

// CHECK-LABEL: @effect_keeps_its_branch_and_loop
//  CHECK-NEXT:   ingot.while
//       CHECK:     scf.if %arg1 {
//  CHECK-NEXT:       ingot.assign
//   CHECK-NOT:   ingot.neg
func.func @effect_keeps_its_branch_and_loop(%x: tensor<4xf32>, %go: i1) {
  %rounds = ingot.while %go () varying [] {
  ^bb0(%round: index):
    %unused = scf.if %go -> tensor<4xf32> {
      ingot.assign [@v] = %x : tensor<4xf32>
      %negated = ingot.neg %x : tensor<4xf32>
      scf.yield %negated : tensor<4xf32>
    } else {
      scf.yield %x : tensor<4xf32>
    }
    ingot.next %go
  }
  return
}
