// RUN: ingot-opt %s --plan-form-chains | FileCheck %s

// CHECK-LABEL: @what_only_the_chain_uses_is_reserved_for_one_row
//   CHECK-NOT:   plan.reserve
//       CHECK:   plan.chain %{{.+}} attributes {plan.rows_per_task = 64 : i64} {
//  CHECK-NEXT:     %[[OWN:.+]] = plan.buffer temporary
//  CHECK-NEXT:     plan.reserve %[[OWN]] [4] : i8
//       CHECK:     plan.store %{{.+}}, %[[OWN]]
//       CHECK:     plan.load %[[OWN]]
func.func @what_only_the_chain_uses_is_reserved_for_one_row(
    %n: index, %in: !plan.buffer, %out: !plan.buffer) {
  %sums = plan.buffer temporary
  plan.reserve %sums [%n] : f32
  plan.kernel [%n] {
    %sum = plan.reduce add [128] : f32 {
      %from = plan.index [0, 128, 1]
      %x = plan.load %in[%from] : f32
      plan.yield %x : f32
    }
    %at = plan.index [0, 1]
    plan.store %sum, %sums[%at] : f32
  }
  plan.kernel [%n, 128] {
    %from = plan.index [0, 1, 0]
    %sum = plan.load %sums[%from] : f32
    %at = plan.index [0, 128, 1]
    plan.store %sum, %out[%at] : f32
  }
  return
}

// CHECK-LABEL: @overlapping_windows_stay_within_an_image
//       CHECK:   %[[ROWS:.+]] = arith.constant 64 : index
//       CHECK:   plan.chain %[[ROWS]]
func.func @overlapping_windows_stay_within_an_image(%x: f32, %t: !plan.buffer, %out: !plan.buffer) {
  plan.kernel [6400] {
    %at = plan.index [0, 1]
    plan.store %x, %t[%at] : f32
  }
  plan.kernel [64, 98, 3] {
    %from = plan.index [0, 100, 1, 1]
    %y = plan.load %t[%from] : f32
    %at = plan.index [0, 294, 3, 1]
    plan.store %y, %out[%at] : f32
  }
  return
}

// CHECK-LABEL: @a_row_that_reads_the_next_forms_no_chain
//   CHECK-NOT:   plan.chain
func.func @a_row_that_reads_the_next_forms_no_chain(%x: f32, %t: !plan.buffer, %out: !plan.buffer) {
  plan.kernel [6400] {
    %at = plan.index [0, 1]
    plan.store %x, %t[%at] : f32
  }
  plan.kernel [64, 98, 3] {
    %from = plan.index [1, 100, 1, 1]
    %y = plan.load %t[%from] : f32
    %at = plan.index [0, 294, 3, 1]
    plan.store %y, %out[%at] : f32
  }
  return
}

// CHECK-LABEL: @long_rows_that_may_be_few_keep_their_kernels
//       CHECK:   %[[T:.+]] = plan.buffer temporary
//   CHECK-NOT:   plan.reserve
//       CHECK:   scf.if
//       CHECK:     plan.chain
//       CHECK:   } else {
//  CHECK-NEXT:     plan.reserve %[[T]]
//  CHECK-NEXT:     plan.kernel
func.func @long_rows_that_may_be_few_keep_their_kernels(%n: index, %x: f32, %out: !plan.buffer) {
  %t = plan.buffer temporary
  plan.reserve %t [%n, 100000] : f32
  plan.kernel [%n, 100000] {
    %at = plan.index [0, 100000, 1]
    plan.store %x, %t[%at] : f32
  }
  plan.kernel [%n, 100000] {
    %from = plan.index [99999, 100000, -1]
    %y = plan.load %t[%from] : f32
    %at = plan.index [0, 100000, 1]
    plan.store %y, %out[%at] : f32
  }
  return
}

// CHECK-LABEL: @the_parts_of_a_concatenation_need_not_be_rows
//       CHECK:   plan.chain
func.func @the_parts_of_a_concatenation_need_not_be_rows(%x: f32, %out: !plan.buffer) {
  plan.kernel [1000] {
    %at = plan.index [0, 1]
    plan.store %x, %out[%at] : f32
  }
  plan.kernel [2000] {
    %at = plan.index [1000, 1]
    plan.store %x, %out[%at] : f32
  }
  return
}
