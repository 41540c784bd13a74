// RUN: ingot-opt %s --plan-emit-cpu-kernels | FileCheck %s

// CHECK-LABEL: @kernels_share_tasks_and_scratch_memory
//       CHECK:   plan.tasks %c4 scratch 1024
//   CHECK-NOT:   plan.{{tasks|buffer|reserve}}
//       CHECK:   return
func.func @kernels_share_tasks_and_scratch_memory(%x: f32, %out: !plan.buffer) {
  %rows = arith.constant 64 : index
  plan.chain %rows attributes {plan.rows_per_task = 16} {
    %t = plan.buffer temporary
    plan.reserve %t [64] : i8
    plan.kernel [1024] {
      %at = plan.index [0, 1]
      plan.store %x, %t[%at] : f32
    }
    plan.kernel [64, 16] {
      %at = plan.index [0, 16, 1]
      %y = plan.load %t[%at] : f32
      plan.store %y, %out[%at] : f32
    }
  }
  return
}
