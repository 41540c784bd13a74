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
