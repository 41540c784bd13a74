// RUN: ingot-opt %s --ingot-prepare-fusion --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @transposes_merge
//  CHECK-NEXT:   ingot.transpose %arg0 by [2, 1, 0]
//  CHECK-NEXT:   return
func.func @transposes_merge(%x: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %a = ingot.transpose %x by [1, 2, 0] : tensor<2x3x4xf32> -> tensor<3x4x2xf32>
  %b = ingot.transpose %a by [1, 0, 2] : tensor<3x4x2xf32> -> tensor<4x3x2xf32>
  return %b : tensor<4x3x2xf32>
}

// CHECK-LABEL: @slices_merge
//  CHECK-NEXT:   ingot.slice %arg0 from [9] step [-4]
//  CHECK-NEXT:   return
func.func @slices_merge(%x: tensor<20xf32>) -> tensor<2xf32> {
  %a = ingot.slice %x from [1] step [2] : tensor<20xf32> -> tensor<8xf32>
  %b = ingot.slice %a from [4] step [-2] : tensor<8xf32> -> tensor<2xf32>
  return %b : tensor<2xf32>
}

// CHECK-LABEL: @broadcasts_merge
//  CHECK-NEXT:   ingot.broadcast %arg0 axes [2]
//  CHECK-NEXT:   return
func.func @broadcasts_merge(%x: tensor<4xf32>) -> tensor<2x5x4xf32> {
  %a = ingot.broadcast %x axes [1] : tensor<4xf32> -> tensor<2x4xf32>
  %b = ingot.broadcast %a axes [0, 2] : tensor<2x4xf32> -> tensor<2x5x4xf32>
  return %b : tensor<2x5x4xf32>
}

// CHECK-LABEL: @unit_axes_go
//  CHECK-NEXT:   ingot.broadcast %arg0 axes [0]
//  CHECK-NEXT:   return
func.func @unit_axes_go(%x: tensor<4xf32>) -> tensor<4x5xf32> {
  %a = ingot.reshape %x : tensor<4xf32> -> tensor<4x1xf32>
  %b = ingot.broadcast %a axes [0, 1] : tensor<4x1xf32> -> tensor<4x5xf32>
  return %b : tensor<4x5xf32>
}

// CHECK-LABEL: @reshape_of_copied_axes
//       CHECK:   %[[Y:.+]] = ingot.broadcast %arg0 axes [1] {{.*}} -> tensor<?x4xf32>
//  CHECK-NEXT:   return %[[Y]]
func.func @reshape_of_copied_axes(%x: tensor<4xf32>, %m: index, %n: index) -> tensor<?x4xf32> {
  %a = ingot.broadcast %x axes [2] [%m, %n] : tensor<4xf32> -> tensor<?x?x4xf32>
  %rows = arith.muli %m, %n : index
  %b = ingot.reshape %a [%rows] : tensor<?x?x4xf32> -> tensor<?x4xf32>
  return %b : tensor<?x4xf32>
}

// CHECK-LABEL: @reshape_that_moves_the_source_stays
//       CHECK:   ingot.reshape
func.func @reshape_that_moves_the_source_stays(%x: tensor<4xf32>) -> tensor<4x3xf32> {
  %a = ingot.broadcast %x axes [1] : tensor<4xf32> -> tensor<3x4xf32>
  %b = ingot.reshape %a : tensor<3x4xf32> -> tensor<4x3xf32>
  return %b : tensor<4x3xf32>
}

// CHECK-LABEL: @transpose_of_a_broadcast
//  CHECK-NEXT:   ingot.broadcast %arg0 axes [0]
//  CHECK-NEXT:   return
func.func @transpose_of_a_broadcast(%x: tensor<4xf32>) -> tensor<4x3xf32> {
  %a = ingot.broadcast %x axes [1] : tensor<4xf32> -> tensor<3x4xf32>
  %b = ingot.transpose %a by [1, 0] : tensor<3x4xf32> -> tensor<4x3xf32>
  return %b : tensor<4x3xf32>
}

// CHECK-LABEL: @any_view_of_a_repeated_scalar
//  CHECK-NEXT:   ingot.broadcast %arg0 axes [] : tensor<f32> -> tensor<7x3xf32>
//  CHECK-NEXT:   return
func.func @any_view_of_a_repeated_scalar(%x: tensor<f32>) -> tensor<7x3xf32> {
  %a = ingot.broadcast %x axes [] : tensor<f32> -> tensor<9xf32>
  %b = ingot.windows %a axis 0 strides [1] dilations [1] : tensor<9xf32> -> tensor<7x3xf32>
  return %b : tensor<7x3xf32>
}
