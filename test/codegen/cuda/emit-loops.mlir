// RUN: ingot-opt %s --split-input-file --plan-emit-gpu-kernels | FileCheck %s

// CHECK-LABEL: @aligned_rows_take_sixteen_bytes
//       CHECK:   llvm.load %{{.+}} {alignment = 16 : i64} : !llvm.ptr -> vector<8xf16>
//       CHECK:   llvm.store %{{.+}} {alignment = 16 : i64} : vector<8xf16>
func.func @aligned_rows_take_sixteen_bytes() {
  %x = plan.buffer feed 0 {plan.gpu}
  %y = plan.buffer fetch 0 {plan.gpu}
  plan.kernel [100, 64] attributes {plan.gpu} {
    %from = plan.index [8, 72, 1]
    %value = plan.load %x[%from] : f16
    %to = plan.index [0, 64, 1]
    plan.store %value, %y[%to] : f16
  }
  return
}

// -----

//   CHECK-LABEL: @other_rows_keep_four_loads_in_flight
// CHECK-COUNT-4:   llvm.load %{{.+}} -> f32
// CHECK-COUNT-4:   llvm.store
func.func @other_rows_keep_four_loads_in_flight() {
  %x = plan.buffer feed 0 {plan.gpu}
  %y = plan.buffer fetch 0 {plan.gpu}
  plan.kernel [100, 64] attributes {plan.gpu} {
    %from = plan.index [1, 72, 1]
    %value = plan.load %x[%from] : f32
    %to = plan.index [0, 64, 1]
    plan.store %value, %y[%to] : f32
  }
  return
}

// -----

// CHECK-LABEL: @gathered_rows_stay_aligned
//       CHECK:   llvm.load %{{.+}} {alignment = 16 : i64} : !llvm.ptr -> vector<4xf32>
func.func @gathered_rows_stay_aligned() {
  %table = plan.buffer feed 0 {plan.gpu}
  %rows = plan.buffer feed 1 {plan.gpu}
  %y = plan.buffer fetch 0 {plan.gpu}
  plan.kernel [100, 64] attributes {plan.gpu} {
    %which = plan.index [0, 1, 0]
    %row = plan.load %rows[%which] : i64
    %length = plan.index [64, 0, 0]
    %start = ingot.mul %row, %length : i64
    %column = plan.index [0, 0, 1]
    %from = ingot.add %column, %start : i64
    %value = plan.load %table[%from] : f32
    %to = plan.index [0, 64, 1]
    plan.store %value, %y[%to] : f32
  }
  return
}

// -----

//   CHECK-LABEL: @a_transpose_turns_in_shared_memory
// CHECK-COUNT-4:   llvm.store %{{.+}} : f32, !llvm.ptr<3>
//         CHECK:   gpu.barrier
//         CHECK:   llvm.load %{{.+}} : !llvm.ptr<3> -> f32
func.func @a_transpose_turns_in_shared_memory() {
  %x = plan.buffer feed 0 {plan.gpu}
  %y = plan.buffer fetch 0 {plan.gpu}
  plan.kernel [100, 64] attributes {plan.gpu} {
    %from = plan.index [0, 1, 100]
    %value = plan.load %x[%from] : f32
    %to = plan.index [0, 64, 1]
    plan.store %value, %y[%to] : f32
  }
  return
}

// -----

//   CHECK-LABEL: @each_of_many_rows_gets_a_warp
//         CHECK:   llvm.load %{{.+}} -> vector<4xf32>
// CHECK-COUNT-5:   gpu.shuffle xor
//     CHECK-NOT:   gpu.{{shuffle|barrier}}
func.func @each_of_many_rows_gets_a_warp() {
  %x = plan.buffer feed 0 {plan.gpu}
  %y = plan.buffer fetch 0 {plan.gpu}
  plan.kernel [100000] attributes {plan.gpu} {
    %sum = plan.reduce add [1024] : f32 {
      %from = plan.index [0, 1024, 1]
      %value = plan.load %x[%from] : f32
      plan.yield %value : f32
    }
    %to = plan.index [0, 1]
    plan.store %sum, %y[%to] : f32
  }
  return
}

// -----

//   CHECK-LABEL: @each_of_few_rows_gets_a_block
//         CHECK:   %[[BLOCKS:.+]] = arith.constant 30 : index
//         CHECK:   plan.gpu_launch "{{.+}}" blocks %[[BLOCKS]]
// CHECK-COUNT-5:   gpu.shuffle xor
//         CHECK:   gpu.barrier
func.func @each_of_few_rows_gets_a_block() {
  %x = plan.buffer feed 0 {plan.gpu}
  %y = plan.buffer fetch 0 {plan.gpu}
  plan.kernel [30] attributes {plan.gpu} {
    %sum = plan.reduce add [1024] : f32 {
      %from = plan.index [0, 1024, 1]
      %value = plan.load %x[%from] : f32
      plan.yield %value : f32
    }
    %to = plan.index [0, 1]
    plan.store %sum, %y[%to] : f32
  }
  return
}

// -----

//   CHECK-LABEL: @a_small_window_gets_one_thread
//         CHECK:   gpu.func
//     CHECK-NOT:   scf.for
// CHECK-COUNT-4:   llvm.load %{{.+}} -> vector<4xf32>
//     CHECK-NOT:   gpu.{{shuffle|barrier}}
func.func @a_small_window_gets_one_thread() {
  %x = plan.buffer feed 0 {plan.gpu}
  %y = plan.buffer fetch 0 {plan.gpu}
  plan.kernel [12, 12, 32] attributes {plan.gpu} {
    %high = plan.reduce max [2, 2] : f32 {
      %from = plan.index [0, 1536, 64, 1, 768, 32]
      %value = plan.load %x[%from] : f32
      plan.yield %value : f32
    }
    %to = plan.index [0, 384, 32, 1]
    plan.store %high, %y[%to] : f32
  }
  return
}
