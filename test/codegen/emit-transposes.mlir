// RUN: ingot-opt %s --plan-emit-cpu-kernels | FileCheck %s

//    CHECK-LABEL: @a_square_is_turned_in_registers
//  CHECK-COUNT-8:   llvm.load {{.+}} -> vector<8xf32>
// CHECK-COUNT-24:   vector.shuffle
//  CHECK-COUNT-8:   llvm.store {{.+}} : vector<8xf32>
//      CHECK-NOT:   llvm.load
func.func @a_square_is_turned_in_registers(%in: !plan.buffer, %out: !plan.buffer) {
  plan.kernel [128, 256] {
    %from = plan.index [0, 1, 128]
    %x = plan.load %in[%from] : f32
    %at = plan.index [0, 256, 1]
    plan.store %x, %out[%at] : f32
  }
  return
}
