// RUN: ingot-opt %s --plan-emit-cpu-kernels | FileCheck %s

// CHECK-LABEL: @eight_rows_share_a_vector
//       CHECK:   llvm.load {{.+}} -> vector<24xf32>
//       CHECK:   math.exp {{.+}} : vector<24xf32>
//       CHECK:   vector.shuffle {{.+}} [0, 3, 6, 9, 12, 15, 18, 21]
//       CHECK:   llvm.store {{.+}} : vector<8xf32>
func.func @eight_rows_share_a_vector(%in: !plan.buffer, %out: !plan.buffer) {
  plan.kernel [64] {
    %sum = plan.reduce add [3] : f32 {
      %from = plan.index [0, 3, 1]
      %x = plan.load %in[%from] : f32
      %y = ingot.exp %x : f32
      plan.yield %y : f32
    }
    %at = plan.index [0, 1]
    plan.store %sum, %out[%at] : f32
  }
  return
}
