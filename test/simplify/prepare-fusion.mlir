// RUN: ingot-opt %s --ingot-prepare-fusion --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @scalars_stay_scalars
//       CHECK:   %[[ROOT:.+]] = ingot.sqrt %arg1 : tensor<f32>
//       CHECK:   %[[ROOTS:.+]] = ingot.broadcast %[[ROOT]]
//       CHECK:   ingot.div %arg0, %[[ROOTS]]
func.func @scalars_stay_scalars(%x: tensor<?xf32>, %s: tensor<f32>) -> tensor<?xf32> {
  %n = ingot.dim %x, 0 : tensor<?xf32>
  %copies = ingot.broadcast %s axes [] [%n] : tensor<f32> -> tensor<?xf32>
  %roots = ingot.sqrt %copies [%n] : tensor<?xf32>
  %y = ingot.div %x, %roots [%n] : tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @op_shrinks_to_the_axes_that_vary
//       CHECK:   %[[SMALL:.+]] = ingot.mul {{.*}} : tensor<2x4xf32>
//  CHECK-NEXT:   ingot.broadcast %[[SMALL]] axes [0, 2]
func.func @op_shrinks_to_the_axes_that_vary(%x: tensor<2xf32>, %y: tensor<4xf32>) -> tensor<2x3x4xf32> {
  %a = ingot.broadcast %x axes [0] : tensor<2xf32> -> tensor<2x3x4xf32>
  %b = ingot.broadcast %y axes [2] : tensor<4xf32> -> tensor<2x3x4xf32>
  %z = ingot.mul %a, %b : tensor<2x3x4xf32>
  return %z : tensor<2x3x4xf32>
}

// CHECK-LABEL: @conversion_precedes_windows
//  CHECK-NEXT:   %[[WIDE:.+]] = ingot.convert %arg0
//  CHECK-NEXT:   ingot.windows %[[WIDE]]
func.func @conversion_precedes_windows(%x: tensor<9xf16>) -> tensor<7x3xf32> {
  %a = ingot.windows %x axis 0 strides [1] dilations [1] : tensor<9xf16> -> tensor<7x3xf16>
  %b = ingot.convert %a : tensor<7x3xf16> -> tensor<7x3xf32>
  return %b : tensor<7x3xf32>
}

// CHECK-LABEL: @transpose_into_a_dot
//  CHECK-NEXT:   ingot.dot %arg0 [3, 0, 1], %arg1 [3, 2]
func.func @transpose_into_a_dot(%x: tensor<4x2x3xf32>, %w: tensor<4x5xf32>) -> tensor<2x3x5xf32> {
  %a = ingot.transpose %x by [1, 2, 0] : tensor<4x2x3xf32> -> tensor<2x3x4xf32>
  %y = ingot.dot %a [0, 1, 3], %w [3, 2] : tensor<2x3x4xf32>, tensor<4x5xf32> -> tensor<2x3x5xf32>
  return %y : tensor<2x3x5xf32>
}

// CHECK-LABEL: @transpose_of_a_dot
//  CHECK-NEXT:   ingot.dot %arg0 [2, 0, 3], %arg1 [3, 1]
//  CHECK-NEXT:   return
func.func @transpose_of_a_dot(%x: tensor<2x3x4xf32>, %w: tensor<4x5xf32>) -> tensor<3x5x2xf32> {
  %a = ingot.dot %x [0, 1, 3], %w [3, 2] : tensor<2x3x4xf32>, tensor<4x5xf32> -> tensor<2x3x5xf32>
  %y = ingot.transpose %a by [1, 2, 0] : tensor<2x3x5xf32> -> tensor<3x5x2xf32>
  return %y : tensor<3x5x2xf32>
}

// CHECK-LABEL: @shared_dot_is_not_repeated
//  CHECK-NEXT:   ingot.dot
//  CHECK-NEXT:   ingot.transpose
func.func @shared_dot_is_not_repeated(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %a = ingot.dot %x [0, 2], %x [2, 1] : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
  %y = ingot.transpose %a by [1, 0] : tensor<2x2xf32> -> tensor<2x2xf32>
  return %a, %y : tensor<2x2xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: @reshape_follows_the_epilogue
//       CHECK:   %[[DOT:.+]] = ingot.dot
//       CHECK:   %[[SUM:.+]] = ingot.add %[[DOT]], %{{.+}} : tensor<6x5xf32>
//       CHECK:   %[[TANH:.+]] = ingot.tanh %[[SUM]]
//  CHECK-NEXT:   ingot.reshape %[[TANH]]
func.func @reshape_follows_the_epilogue(%x: tensor<6x4xf32>, %w: tensor<4x5xf32>, %bias: tensor<5xf32>)
    -> tensor<2x3x5xf32> {
  %dot = ingot.dot %x [0, 2], %w [2, 1] : tensor<6x4xf32>, tensor<4x5xf32> -> tensor<6x5xf32>
  %split = ingot.reshape %dot : tensor<6x5xf32> -> tensor<2x3x5xf32>
  %biases = ingot.broadcast %bias axes [2] : tensor<5xf32> -> tensor<2x3x5xf32>
  %sum = ingot.add %split, %biases : tensor<2x3x5xf32>
  %y = ingot.tanh %sum : tensor<2x3x5xf32>
  return %y : tensor<2x3x5xf32>
}

// CHECK-LABEL: @a_bias_is_split_like_the_groups_of_channels
//       CHECK:   ingot.add {{.*}} : tensor<5x4x2xf32>
//  CHECK-NEXT:   ingot.reshape
func.func @a_bias_is_split_like_the_groups_of_channels(%x: tensor<5x3x4xf32>, %w: tensor<3x4x2xf32>, %bias: tensor<8xf32>) -> tensor<5x8xf32> {
  %0 = ingot.dot %x [0, 3, 1], %w [3, 1, 2] : tensor<5x3x4xf32>, tensor<3x4x2xf32> -> tensor<5x4x2xf32>
  %1 = ingot.reshape %0 : tensor<5x4x2xf32> -> tensor<5x8xf32>
  %2 = ingot.broadcast %bias axes [1] : tensor<8xf32> -> tensor<5x8xf32>
  %3 = ingot.add %1, %2 : tensor<5x8xf32>
  return %3 : tensor<5x8xf32>
}
