// RUN: ingot-opt %s --ingot-fuse --plan-elide-copies | FileCheck %s

ingot.variable @v "v" : tensor<8x8xf32>
ingot.variable @w "w" : tensor<8x8xf32>

// CHECK-LABEL: @an_update_is_in_place
//       CHECK:   %[[V:.+]] = plan.buffer variable 0
//       CHECK:   plan.kernel
//       CHECK:     plan.load %[[V]]
//       CHECK:     plan.store %{{.+}}, %[[V]]
//   CHECK-NOT:   plan.kernel
func.func @an_update_is_in_place(%x: tensor<8x8xf32>) {
  %0 = ingot.read @v : tensor<8x8xf32>
  %1 = ingot.add %0, %x : tensor<8x8xf32>
  ingot.assign [@v] = %1 : tensor<8x8xf32>
  return
}

// CHECK-LABEL: @a_scatter_is_in_place
//       CHECK:   %[[V:.+]] = plan.buffer variable 0
//   CHECK-NOT:   plan.kernel [64]
//       CHECK:   plan.kernel [2, 8] ordered
//       CHECK:     plan.store %{{.+}}, %[[V]]
//   CHECK-NOT:   plan.kernel
func.func @a_scatter_is_in_place(%rows: tensor<2xi32>, %x: tensor<2x8xf32>) {
  %0 = ingot.read @v : tensor<8x8xf32>
  %1 = ingot.scatter add %0 at %rows, %x axis 0 : tensor<2xi32>, tensor<2x8xf32> into tensor<8x8xf32>
  ingot.assign [@v] = %1 : tensor<8x8xf32>
  return
}

// CHECK-LABEL: @a_transpose_is_not
//       CHECK:   plan.kernel [8, 8]
//       CHECK:   plan.kernel [64]
func.func @a_transpose_is_not() {
  %0 = ingot.read @v : tensor<8x8xf32>
  %1 = ingot.transpose %0 by [1, 0] : tensor<8x8xf32> -> tensor<8x8xf32>
  ingot.assign [@v] = %1 : tensor<8x8xf32>
  return
}

// CHECK-LABEL: @a_read_that_outlives_a_write_is_copied
//   CHECK-DAG:   %[[V:.+]] = plan.buffer variable 0
//   CHECK-DAG:   %[[FETCH:.+]] = plan.buffer fetch 0
//       CHECK:     plan.load %[[V]]
//       CHECK:     plan.store %{{.+}}, %[[FETCH]]
//       CHECK:     plan.store %{{.+}}, %[[V]]
func.func @a_read_that_outlives_a_write_is_copied(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = ingot.read @v : tensor<8x8xf32>
  ingot.assign [@v] = %x : tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}

// CHECK-LABEL: @nothing_is_stored_before_a_check
//       CHECK:   %[[V:.+]] = plan.buffer variable 0
//   CHECK-NOT:   plan.store %{{.+}}, %[[V]]
//       CHECK:   ingot.check
//       CHECK:   plan.store %{{.+}}, %[[V]]
func.func @nothing_is_stored_before_a_check(%x: tensor<8x8xf32>, %fine: tensor<i1>) {
  %0 = ingot.neg %x : tensor<8x8xf32>
  %holds = ingot.to_scalar %fine : tensor<i1> -> i1
  ingot.check %holds else 3 "not fine"
  ingot.assign [@v] = %0 : tensor<8x8xf32>
  return
}

// CHECK-LABEL: @nothing_is_reserved_during_an_update
//       CHECK:   plan.reserve
//       CHECK:   plan.reserve
//       CHECK:   plan.kernel
//   CHECK-NOT:   plan.reserve
//       CHECK:   plan.kernel
//   CHECK-NOT:   plan.{{reserve|kernel}}
//       CHECK:   plan.commit [0, 1]
func.func @nothing_is_reserved_during_an_update(%x: tensor<8x8xf32>) {
  %0 = ingot.neg %x : tensor<8x8xf32>
  %1 = ingot.exp %x : tensor<8x8xf32>
  ingot.assign [@v, @w] = %0, %1 : tensor<8x8xf32>, tensor<8x8xf32>
  return
}

// CHECK-LABEL: @an_assignment_in_a_branch_writes_nothing_before_it
//       CHECK:   %[[V:.+]] = plan.buffer variable 0
//   CHECK-NOT:   plan.store %{{.+}}, %[[V]]
//       CHECK:   scf.if
//       CHECK:     plan.store %{{.+}}, %[[V]]
func.func @an_assignment_in_a_branch_writes_nothing_before_it(%x: tensor<8x8xf32>) {
  %known = ingot.is_initialized @w
  %0 = ingot.neg %x : tensor<8x8xf32>
  scf.if %known {
    ingot.assign [@v] = %0 : tensor<8x8xf32>
  }
  return
}

// CHECK-LABEL: @rows_are_gathered_before_they_are_replaced_in_place
//       CHECK:   %[[V:.+]] = plan.buffer variable 0
//   CHECK-NOT:   plan.kernel [64]
//       CHECK:   plan.kernel [2, 8] {
//       CHECK:   plan.kernel [2, 8] ordered
//       CHECK:     plan.store %{{.+}}, %[[V]]
//   CHECK-NOT:   plan.kernel
func.func @rows_are_gathered_before_they_are_replaced_in_place(%rows: tensor<2xi32>) {
  %0 = ingot.read @v : tensor<8x8xf32>
  %1 = ingot.gather %0 at %rows axis 0 : tensor<8x8xf32>, tensor<2xi32> -> tensor<2x8xf32>
  %2 = ingot.neg %1 : tensor<2x8xf32>
  %3 = ingot.scatter replace %0 at %rows, %2 axis 0 : tensor<2xi32>, tensor<2x8xf32> into tensor<8x8xf32>
  ingot.assign [@v] = %3 : tensor<8x8xf32>
  return
}

// CHECK-LABEL: @a_slice_is_changed_in_place
//   CHECK-NOT:   plan.kernel [64]
//       CHECK:   plan.kernel [1, 8] {
//   CHECK-NOT:   plan.kernel
func.func @a_slice_is_changed_in_place() {
  %0 = ingot.read @v : tensor<8x8xf32>
  %1 = ingot.slice %0 from [3, 0] step [1, 1] : tensor<8x8xf32> -> tensor<1x8xf32>
  %2 = ingot.neg %1 : tensor<1x8xf32>
  %3 = ingot.update_slice %0, %2 from [3, 0] step [1, 1] : tensor<1x8xf32> into tensor<8x8xf32>
  ingot.assign [@v] = %3 : tensor<8x8xf32>
  return
}
