// RUN: ingot-opt %s --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @equal_ops
//       CHECK:   %[[Y:.+]] = ingot.exp
//       CHECK:   return %[[Y]], %[[Y]]
func.func @equal_ops(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %a = ingot.exp %x : tensor<4xf32>
  %b = ingot.exp %x : tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

//   CHECK-LABEL: @devices_differ
// CHECK-COUNT-2:   ingot.exp
func.func @devices_differ(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %a = ingot.exp %x {ingot.device = "/gpu:0"} : tensor<4xf32>
  %b = ingot.exp %x {ingot.device = "/gpu:1"} : tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

//   CHECK-LABEL: @effects_are_not_shared
// CHECK-COUNT-2:   ingot.extern
func.func @effects_are_not_shared() -> (tensor<i64>, tensor<i64>) {
  %a = ingot.extern effects "next"() : () -> tensor<i64>
  %b = ingot.extern effects "next"() : () -> tensor<i64>
  return %a, %b : tensor<i64>, tensor<i64>
}

// CHECK-LABEL: @repeated_check
//       CHECK:   "first"
//   CHECK-NOT:   ingot.check
func.func @repeated_check(%m: index, %n: index) {
  %a = arith.cmpi eq, %m, %n : index
  ingot.check %a else 3 "first"
  %b = arith.cmpi eq, %m, %n : index
  ingot.check %b else 3 "second"
  return
}

// CHECK-LABEL: @check_in_a_branch_covers_nothing_after_it
//       CHECK:   "inside"
//       CHECK:   "after"
func.func @check_in_a_branch_covers_nothing_after_it(%taken: i1, %holds: i1) {
  scf.if %taken {
    ingot.check %holds else 3 "inside"
  }
  ingot.check %holds else 3 "after"
  return
}

// CHECK-LABEL: @constant_branch
//  CHECK-NEXT:   ingot.check %arg0 else 3 "taken"
//  CHECK-NEXT:   return
func.func @constant_branch(%holds: i1) {
  %false = arith.constant false
  scf.if %false {
    ingot.check %holds else 3 "skipped"
  } else {
    ingot.check %holds else 3 "taken"
  }
  return
}
