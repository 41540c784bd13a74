// RUN: ingot-opt %s --split-input-file --plan-emit-gpu-kernels | FileCheck %s

// CHECK-LABEL: @equal_kernels_share_a_function
//       CHECK:   plan.gpu_launch "kernel0_net_dense_1"
//       CHECK:   plan.gpu_launch "kernel0_net_dense_1"
//       CHECK:   gpu.func @kernel0_net_dense_1(
//   CHECK-NOT:   gpu.func
func.func @equal_kernels_share_a_function(%x: f32) {
  %a = plan.buffer temporary 0 {plan.gpu}
  %b = plan.buffer temporary 1 {plan.gpu}
  plan.kernel [10] attributes {plan.gpu} {
    %at = plan.index [0, 1]
    plan.store %x, %a[%at] : f32
  } loc("net/dense:1")
  plan.kernel [10] attributes {plan.gpu} {
    %at = plan.index [0, 1]
    plan.store %x, %b[%at] : f32
  } loc("other")
  return
}

// -----

// CHECK-LABEL: @the_hosts_kernels_stay
//       CHECK:   plan.kernel [10]
//   CHECK-NOT:   gpu.func
func.func @the_hosts_kernels_stay(%x: f32) {
  %a = plan.buffer temporary 0
  plan.kernel [10] {
    %at = plan.index [0, 1]
    plan.store %x, %a[%at] : f32
  }
  return
}

// -----

// CHECK-LABEL: @narrow_scalars_are_passed_in_words
//       CHECK:   plan.gpu_launch {{.+}} : i1, ui8, !llvm.ptr)
//       CHECK:   gpu.func @{{[^(]+}}(%{{[^:]+}}: i32, %{{[^:]+}}: i32, %{{[^:]+}}: !llvm.ptr
func.func @narrow_scalars_are_passed_in_words(%flag: i1, %x: ui8) {
  %a = plan.buffer temporary 0 {plan.gpu}
  plan.kernel [] attributes {plan.gpu} {
    %zero = ingot.constant 0 : ui8
    %y = ingot.select %flag, %x, %zero : ui8
    %at = plan.index [0]
    plan.store %y, %a[%at] : ui8
  }
  return
}

// -----

// CHECK-LABEL: @a_slot_that_is_written_is_not_read_only
//       CHECK:   gpu.func @{{[^(]+}}(
//  CHECK-SAME:     %{{[^:]+}}: !llvm.ptr {llvm.align = 16 : i64},
//  CHECK-SAME:     %{{[^:]+}}: !llvm.ptr {llvm.align = 16 : i64, llvm.noalias, llvm.readonly}) kernel
func.func @a_slot_that_is_written_is_not_read_only() {
  %old = plan.buffer temporary 0 {plan.gpu}
  %new = plan.buffer temporary 0 {plan.gpu}
  %other = plan.buffer temporary 1 {plan.gpu}
  plan.kernel [10] attributes {plan.gpu} {
    %at = plan.index [0, 1]
    %x = plan.load %old[%at] : f32
    %y = plan.load %other[%at] : f32
    %sum = ingot.add %x, %y : f32
    plan.store %sum, %new[%at] : f32
  }
  return
}

// -----

// CHECK-LABEL: @an_update_tests_the_error_record
//       CHECK:   plan.error_record
//       CHECK:   gpu.func
//       CHECK:     %[[FAILED:.+]] = llvm.load %{{.+}} -> i64
//       CHECK:     %[[GOOD:.+]] = arith.cmpi eq, %[[FAILED]]
//       CHECK:     scf.if %[[GOOD]]
//       CHECK:       llvm.store
func.func @an_update_tests_the_error_record(%x: f32) {
  %v = plan.buffer variable 0 {plan.gpu}
  plan.kernel [10] attributes {plan.gpu} {
    %at = plan.index [0, 1]
    plan.store %x, %v[%at] : f32
  }
  return
}

// -----

// CHECK-LABEL: @an_update_writes_its_other_results_in_any_case
//       CHECK:     %[[FAILED:.+]] = llvm.load %{{.+}} -> i64
//       CHECK:     %[[GOOD:.+]] = arith.cmpi eq, %[[FAILED]]
//       CHECK:     scf.if %[[GOOD]]
//  CHECK-NEXT:       llvm.store {{.*}} !llvm.ptr
//  CHECK-NEXT:     }
//       CHECK:     llvm.store
func.func @an_update_writes_its_other_results_in_any_case(%x: f32) {
  %v = plan.buffer variable 0 {plan.gpu}
  %t = plan.buffer temporary 0 {plan.gpu}
  plan.kernel [10] attributes {plan.gpu} {
    %at = plan.index [0, 1]
    plan.store %x, %v[%at] : f32
    plan.store %x, %t[%at] : f32
  }
  return
}

// -----

// CHECK-LABEL: @a_group_has_the_blocks_of_all_its_kernels
//       CHECK:   %[[BLOCKS:.+]] = arith.constant 5 : index
//       CHECK:   plan.gpu_launch "{{.+}}" blocks %[[BLOCKS]] threads 256
//   CHECK-NOT:   plan.gpu_launch
//   CHECK-NOT:   gpu.barrier
func.func @a_group_has_the_blocks_of_all_its_kernels(%x: f32) {
  %a = plan.buffer temporary 0 {plan.gpu}
  %b = plan.buffer temporary 1 {plan.gpu}
  plan.group {
    plan.kernel [1000] attributes {plan.gpu} {
      %at = plan.index [0, 1]
      plan.store %x, %a[%at] : f32
    }
    plan.kernel [3] attributes {plan.gpu} {
      %at = plan.index [0, 1]
      plan.store %x, %b[%at] : f32
    }
  }
  return
}

// -----

// CHECK-LABEL: @a_guard_is_deferred_before_its_launch
//       CHECK:   %[[NUMBER:.+]] = plan.defer 3 "bad {}"
//       CHECK:   plan.gpu_launch {{.+}}%[[NUMBER]]
//       CHECK:   gpu.func
//       CHECK:     scf.if
//       CHECK:       gpu.barrier
//       CHECK:       llvm.store %{{.+}} : i8, !llvm.ptr
//       CHECK:       llvm.store %{{.+}} : i64, !llvm.ptr
func.func @a_guard_is_deferred_before_its_launch() {
  %flag = plan.buffer temporary 0 {plan.gpu}
  %index = plan.buffer temporary 1 {plan.gpu}
  %failed = plan.tensor %flag : tensor<i1>
  %value = plan.tensor %index : tensor<i32>
  %false = arith.constant false
  %one = arith.constant 1 : index
  plan.chain %one {
    plan.guard %failed : tensor<i1> {
      ingot.check %false else 3 "bad {}"(%value : tensor<i32>)
    }
  }
  return
}

// -----

// CHECK-LABEL: @one_thread_runs_the_ordered_loops_in_a_guard
//       CHECK:   gpu.func
//       CHECK:     %[[THREAD:.+]] = gpu.thread_id
//       CHECK:     %[[FIRST:.+]] = arith.cmpi eq, %[[THREAD]], %c0
//       CHECK:     scf.if %[[FIRST]]
//       CHECK:       scf.for %{{.+}} = %c0{{.*}} to %c9{{.*}} step %c1
func.func @one_thread_runs_the_ordered_loops_in_a_guard() {
  %flag = plan.buffer temporary 0 {plan.gpu}
  %row = plan.buffer temporary 1 {plan.gpu}
  %failed = plan.tensor %flag : tensor<i1>
  %value = plan.tensor %row : tensor<10xi32>
  %false = arith.constant false
  %one = arith.constant 1 : index
  plan.chain %one {
    plan.guard %failed : tensor<i1> {
      plan.kernel [9] ordered [0, 1] attributes {plan.gpu} {
        %from = plan.index [0, 1]
        %element = plan.load %row[%from] : i32
        %to = plan.index [1, 1]
        plan.store %element, %row[%to] : i32
      }
      ingot.check %false else 3 "bad {}"(%value : tensor<10xi32>)
    }
  }
  return
}
