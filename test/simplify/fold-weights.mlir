// RUN: ingot-opt %s --ingot-fold-weights --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @a_scale_goes_into_the_weights
//  CHECK-NEXT:   %[[W:.+]] = ingot.constant dense<{{\[\[}}2.000000e+00, 6.000000e+00], [6.000000e+00, 1.200000e+01]]>
//  CHECK-NEXT:   %[[DOT:.+]] = ingot.dot %arg0 [0, 2], %[[W]] [2, 1]
//  CHECK-NEXT:   ingot.constant dense<[-4.000000e+00, -9.000000e+00]>
//  CHECK-NEXT:   %[[BIAS:.+]] = ingot.broadcast
//  CHECK-NEXT:   ingot.add %[[DOT]], %[[BIAS]]
//  CHECK-NEXT:   return
func.func @a_scale_goes_into_the_weights(%x: tensor<600x2xf32>) -> tensor<600x2xf32> {
  %w = ingot.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %s = ingot.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %rows = ingot.broadcast %s axes [1] : tensor<2xf32> -> tensor<600x2xf32>
  %0 = ingot.dot %x [0, 2], %w [2, 1] : tensor<600x2xf32>, tensor<2x2xf32> -> tensor<600x2xf32>
  %1 = ingot.sub %0, %rows : tensor<600x2xf32>
  %2 = ingot.mul %rows, %1 : tensor<600x2xf32>
  return %2 : tensor<600x2xf32>
}

// CHECK-LABEL: @an_infinite_scale_stays
//       CHECK:   ingot.mul
func.func @an_infinite_scale_stays(%x: tensor<600x2xf32>) -> tensor<600x2xf32> {
  %w = ingot.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %s = ingot.constant dense<[2.0, 0x7F800000]> : tensor<2xf32>
  %rows = ingot.broadcast %s axes [1] : tensor<2xf32> -> tensor<600x2xf32>
  %0 = ingot.dot %x [0, 2], %w [2, 1] : tensor<600x2xf32>, tensor<2x2xf32> -> tensor<600x2xf32>
  %1 = ingot.mul %0, %rows : tensor<600x2xf32>
  return %1 : tensor<600x2xf32>
}

// CHECK-LABEL: @a_scale_for_each_row_stays
//       CHECK:   ingot.mul
func.func @a_scale_for_each_row_stays(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = ingot.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %s = ingot.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %columns = ingot.broadcast %s axes [0] : tensor<2xf32> -> tensor<2x2xf32>
  %0 = ingot.dot %x [0, 2], %w [2, 1] : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
  %1 = ingot.mul %0, %columns : tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: @weights_are_transposed_and_converted
//  CHECK-NEXT:   ingot.constant dense<{{\[\[}}1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]>
//  CHECK-NEXT:   ingot.dot
func.func @weights_are_transposed_and_converted(%x: tensor<5x2xf32>) -> tensor<5x2xf32> {
  %w = ingot.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %0 = ingot.transpose %w by [1, 0] : tensor<2x2xi8> -> tensor<2x2xi8>
  %1 = ingot.convert %0 : tensor<2x2xi8> -> tensor<2x2xf32>
  %2 = ingot.dot %x [0, 2], %1 [2, 1] : tensor<5x2xf32>, tensor<2x2xf32> -> tensor<5x2xf32>
  return %2 : tensor<5x2xf32>
}

// CHECK-LABEL: @constants_do_not_grow
//       CHECK:   ingot.neg
func.func @constants_do_not_grow(%x: tensor<5x9000xf32>) -> tensor<5x2xf32> {
  %w = ingot.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = ingot.broadcast %w axes [1] : tensor<2xf32> -> tensor<9000x2xf32>
  %1 = ingot.neg %0 : tensor<9000x2xf32>
  %2 = ingot.dot %x [0, 2], %1 [2, 1] : tensor<5x9000xf32>, tensor<9000x2xf32> -> tensor<5x2xf32>
  return %2 : tensor<5x2xf32>
}
