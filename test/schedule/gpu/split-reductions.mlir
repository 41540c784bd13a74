// RUN: ingot-opt %s --plan-place --ingot-fuse --plan-split-reductions | FileCheck %s

// CHECK-LABEL: @a_product_with_few_tiles_is_split
//       CHECK:   plan.kernel [7, 128, 1024] attributes {plan.gpu}
//       CHECK:     plan.reduce add [256] of %c1600
//       CHECK:   plan.kernel [128, 1024] attributes {plan.gpu}
//       CHECK:     plan.reduce add [7]
func.func @a_product_with_few_tiles_is_split(%a: tensor<128x1600xf32>, %b: tensor<1600x1024xf32>) -> tensor<128x1024xf32> {
  %0 = ingot.dot %a [0, 2], %b [2, 1] : tensor<128x1600xf32>, tensor<1600x1024xf32> -> tensor<128x1024xf32>
  return %0 : tensor<128x1024xf32>
}

// CHECK-LABEL: @one_with_many_is_not
//       CHECK:   plan.kernel
//   CHECK-NOT:   plan.kernel
func.func @one_with_many_is_not(%a: tensor<1024x4096xf32>, %b: tensor<4096x1024xf32>) -> tensor<1024x1024xf32> {
  %0 = ingot.dot %a [0, 2], %b [2, 1] : tensor<1024x4096xf32>, tensor<4096x1024xf32> -> tensor<1024x1024xf32>
  return %0 : tensor<1024x1024xf32>
}

// CHECK-LABEL: @a_short_first_loop_leaves_the_cut_to_the_next
//       CHECK:   plan.kernel [8, 3, 2]
//       CHECK:     plan.reduce add [4096] of %c30000
//       CHECK:       plan.index [0, 4096, 60000, 30000, 1]
//       CHECK:   plan.kernel [2]
//       CHECK:     plan.reduce add [24]
func.func @a_short_first_loop_leaves_the_cut_to_the_next(%x: tensor<3x2x30000xf32>) -> tensor<2xf32> {
  %0 = ingot.reduce add %x axes [0, 2] : tensor<3x2x30000xf32> -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @a_search_keeps_the_best_of_each_part
//       CHECK:   plan.kernel [245]
//       CHECK:     plan.reduce arg_max, max [4096] of %c1000000
//       CHECK:   plan.kernel []
//       CHECK:     plan.reduce arg_max [245]
func.func @a_search_keeps_the_best_of_each_part(%x: tensor<1000000xf32>) -> tensor<i32> {
  %0 = ingot.arg_reduce max %x axes [0] : tensor<1000000xf32> -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: @rows_of_run_time_number_and_length_stay_whole
//       CHECK:   plan.kernel
//   CHECK-NOT:   plan.kernel
func.func @rows_of_run_time_number_and_length_stay_whole(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %n = ingot.dim %x, 0 : tensor<?x?xf32>
  %0 = ingot.reduce add %x axes [1] [%n] : tensor<?x?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
