// RUN: ingot-opt %s --ingot-fuse --plan-split-reductions | FileCheck %s

// CHECK-LABEL: @a_long_sum_is_split
//       CHECK:   plan.kernel [4, 8] {
//       CHECK:     plan.reduce add [4096] of %c15000
//       CHECK:       plan.index [0, 32768, 1, 8]
//       CHECK:   plan.kernel [8] {
//       CHECK:     %[[SUM:.+]] = plan.reduce add [4]
//       CHECK:     ingot.sqrt %[[SUM]]
func.func @a_long_sum_is_split(%x: tensor<15000x8xf32>) -> tensor<8xf32> {
  %0 = ingot.reduce add %x axes [0] : tensor<15000x8xf32> -> tensor<8xf32>
  %1 = ingot.sqrt %0 : tensor<8xf32>
  return %1 : tensor<8xf32>
}

// CHECK-LABEL: @a_short_sum_is_not
//       CHECK:   plan.kernel
//   CHECK-NOT:   plan.kernel
func.func @a_short_sum_is_not(%x: tensor<100x8xf32>) -> tensor<8xf32> {
  %0 = ingot.reduce add %x axes [0] : tensor<100x8xf32> -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @a_search_is_not
//       CHECK:   plan.kernel
//   CHECK-NOT:   plan.kernel
func.func @a_search_is_not(%x: tensor<1000000xf32>) -> tensor<i32> {
  %0 = ingot.arg_reduce max %x axes [0] : tensor<1000000xf32> -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: @many_rows_stay_whole
//       CHECK:   plan.reduce add [1000] :
func.func @many_rows_stay_whole(%in: !plan.buffer, %out: !plan.buffer) {
  plan.kernel [256] {
    %sum = plan.reduce add [1000] : f32 {
      %from = plan.index [0, 1000, 1]
      %x = plan.load %in[%from] : f32
      plan.yield %x : f32
    }
    %at = plan.index [0, 1]
    plan.store %sum, %out[%at] : f32
  }
  return
}
