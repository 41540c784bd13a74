// RUN: ingot-opt %s --plan-protect-host | FileCheck %s

// CHECK-LABEL: @downloads_in_a_row_share_a_wait
//   CHECK-NOT:   plan.wait
//       CHECK:   plan.download %arg2
//  CHECK-NEXT:   plan.wait
func.func @downloads_in_a_row_share_a_wait(%a: !plan.buffer, %b: !plan.buffer, %c: !plan.buffer,
                                           %d: !plan.buffer) {
  plan.download %a to %b [4] : f32
  plan.reserve %d [4] : f32
  plan.download %c to %d [4] : f32
  return
}

// CHECK-LABEL: @a_store_behind_a_guard_can_be_undone
//       CHECK:   plan.remember 7
//  CHECK-NEXT:   plan.store
func.func @a_store_behind_a_guard_can_be_undone(%failed: tensor<i1>, %x: f32) {
  %false = arith.constant false
  %variable = plan.buffer variable 7
  plan.guard %failed : tensor<i1> {
    ingot.check %false else 3 "failed"
  }
  %at = plan.index [0]
  plan.store %x, %variable[%at] : f32
  return
}
