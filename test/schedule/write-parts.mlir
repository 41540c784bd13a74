// RUN: ingot-opt %s --ingot-fuse --plan-merge-loops | FileCheck %s

// CHECK-LABEL: @only_the_border_of_padding_is_filled
//       CHECK:   plan.kernel [2, 3712] {
//       CHECK:     plan.index [0, 211584, 1]
//       CHECK:   plan.kernel [56, 2, 64] {
//       CHECK:     plan.index [3712, 3712, 3648, 1]
//       CHECK:   plan.kernel [56, 3584] {
//       CHECK:     ingot.neg
//       CHECK:     plan.index [3776, 3712, 1]
//   CHECK-NOT:   plan.kernel
func.func @only_the_border_of_padding_is_filled(%x: tensor<56x56x64xf32>) -> tensor<58x58x64xf32> {
  %zeros = ingot.constant dense<0.0> : tensor<58x58x64xf32>
  %0 = ingot.neg %x : tensor<56x56x64xf32>
  %1 = ingot.update_slice %zeros, %0 from [1, 1, 0] step [1, 1, 1] : tensor<56x56x64xf32> into tensor<58x58x64xf32>
  return %1 : tensor<58x58x64xf32>
}

// CHECK-LABEL: @short_rows_are_filled_whole
//       CHECK:   plan.kernel [40000] {
func.func @short_rows_are_filled_whole(%x: tensor<10000x3xf32>) -> tensor<10000x4xf32> {
  %zeros = ingot.constant dense<0.0> : tensor<10000x4xf32>
  %0 = ingot.update_slice %zeros, %x from [0, 0] step [1, 1] : tensor<10000x3xf32> into tensor<10000x4xf32>
  return %0 : tensor<10000x4xf32>
}

// CHECK-LABEL: @products_write_their_parts_of_a_concatenation
//       CHECK:   plan.reserve %[[WHOLE:.+]] [64, 24]
//       CHECK:   plan.reduce add [32]
//       CHECK:   plan.store %{{.+}}, %[[WHOLE]][
//       CHECK:   plan.reduce add [32]
//       CHECK:   plan.store %{{.+}}, %[[WHOLE]][
//   CHECK-NOT:   plan.kernel
func.func @products_write_their_parts_of_a_concatenation(%x: tensor<64x32xf32>, %v: tensor<32x8xf32>, %w: tensor<32x16xf32>) -> tensor<64x24xf32> {
  %0 = ingot.dot %x [0, 2], %v [2, 1] : tensor<64x32xf32>, tensor<32x8xf32> -> tensor<64x8xf32>
  %1 = ingot.dot %x [0, 2], %w [2, 1] : tensor<64x32xf32>, tensor<32x16xf32> -> tensor<64x16xf32>
  %2 = ingot.concat %0, %1 axis 1 : tensor<64x8xf32>, tensor<64x16xf32> -> tensor<64x24xf32>
  return %2 : tensor<64x24xf32>
}
