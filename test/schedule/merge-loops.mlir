// RUN: ingot-opt %s --plan-merge-loops | FileCheck %s

// CHECK-LABEL: @dense_loops_merge_with_a_run_time_size
//       CHECK:   %[[SIZE:.+]] = arith.muli %{{.+}}, %c32
//       CHECK:   plan.kernel [%[[SIZE]]] {
//       CHECK:     plan.index [5, 1]
func.func @dense_loops_merge_with_a_run_time_size(%n: index, %x: f32, %out: !plan.buffer) {
  plan.kernel [%n, 1, 8, 4] {
    %at = plan.index [5, 32, 7, 4, 1]
    plan.store %x, %out[%at] : f32
  }
  return
}

// CHECK-LABEL: @a_broadcast_keeps_loops_apart
//       CHECK:   plan.kernel [16, 4] {
func.func @a_broadcast_keeps_loops_apart(%in: !plan.buffer, %out: !plan.buffer) {
  plan.kernel [2, 8, 4] {
    %from = plan.index [0, 0, 0, 1]
    %x = plan.load %in[%from] : f32
    %at = plan.index [0, 32, 4, 1]
    plan.store %x, %out[%at] : f32
  }
  return
}

// CHECK-LABEL: @ordered_loops_merge_only_with_each_other
//       CHECK:   plan.kernel [2, 12, 5] ordered [1, 2] {
func.func @ordered_loops_merge_only_with_each_other(%x: f32, %out: !plan.buffer) {
  plan.kernel [2, 3, 4, 5] ordered [1, 3] {
    %at = plan.index [0, 60, 20, 5, 1]
    plan.store %x, %out[%at] : f32
  }
  return
}

// CHECK-LABEL: @an_empty_kernel_goes
//  CHECK-NEXT:   return
func.func @an_empty_kernel_goes(%x: f32, %out: !plan.buffer) {
  plan.kernel [3, 0] {
    %at = plan.index [0, 0, 1]
    plan.store %x, %out[%at] : f32
  }
  return
}
