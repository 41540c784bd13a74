// RUN: ingot-opt %s --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @integer_division_never_traps
//       CHECK:   dense<[7, -128, -3]>
//       CHECK:   dense<[0, 0, -1]>
func.func @integer_division_never_traps() -> (tensor<3xi8>, tensor<3xi8>) {
  %x = ingot.constant dense<[7, -128, -7]> : tensor<3xi8>
  %y = ingot.constant dense<[0, -1, 2]> : tensor<3xi8>
  %quotient = ingot.div %x, %y : tensor<3xi8>
  %remainder = ingot.rem %x, %y : tensor<3xi8>
  return %quotient, %remainder : tensor<3xi8>, tensor<3xi8>
}

// CHECK-LABEL: @shifts_are_clamped
//       CHECK:   dense<[-8, -4, -1]>
func.func @shifts_are_clamped() -> tensor<3xi8> {
  %x = ingot.constant dense<-8> : tensor<3xi8>
  %amounts = ingot.constant dense<[-1, 1, 100]> : tensor<3xi8>
  %y = ingot.shift_right %x, %amounts : tensor<3xi8>
  return %y : tensor<3xi8>
}

// CHECK-LABEL: @float_to_integer_saturates_and_then_wraps
//       CHECK:   dense<[0, 44, -1, -1]>
func.func @float_to_integer_saturates_and_then_wraps() -> tensor<4xi8> {
  %x = ingot.constant dense<[0x7FC00000, 300.9, -1.5, 1.0e30]> : tensor<4xf32>
  %y = ingot.convert %x : tensor<4xf32> -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @gather_clamps_and_scatter_leaves_out
//       CHECK:   dense<[10, 20, 20, 30]>
//       CHECK:   dense<[10, 60, 30]>
func.func @gather_clamps_and_scatter_leaves_out() -> (tensor<4xi32>, tensor<3xi32>) {
  %x = ingot.constant dense<[10, 20, 30]> : tensor<3xi32>
  %i = ingot.constant dense<[-1, 1, 1, 3]> : tensor<4xi32>
  %picked = ingot.gather %x at %i axis 0 : tensor<3xi32>, tensor<4xi32> -> tensor<4xi32>
  %sum = ingot.scatter add %x at %i, %picked axis 0 : tensor<4xi32>, tensor<4xi32> into tensor<3xi32>
  return %picked, %sum : tensor<4xi32>, tensor<3xi32>
}

// CHECK-LABEL: @movement_and_reduction
//  CHECK-NEXT:   dense<[4, 10, 20]>
func.func @movement_and_reduction() -> tensor<3xi32> {
  %counts = ingot.iota axis 0 : tensor<6xi32>
  %rows = ingot.reshape %counts : tensor<6xi32> -> tensor<2x3xi32>
  %columns = ingot.transpose %rows by [1, 0] : tensor<2x3xi32> -> tensor<3x2xi32>
  %sums = ingot.reduce add %columns axes [1] : tensor<3x2xi32> -> tensor<3xi32>
  %running = ingot.scan add %sums axis 0 : tensor<3xi32>
  %extra = ingot.constant dense<[5, 2, 1]> : tensor<3xi32>
  %reversed = ingot.slice %extra from [2] step [-1] : tensor<3xi32> -> tensor<3xi32>
  %y = ingot.add %running, %reversed : tensor<3xi32>
  return %y : tensor<3xi32>
}

// CHECK-LABEL: @inexact_floats_are_left
//       CHECK:   ingot.exp
//       CHECK:   ingot.reduce add
func.func @inexact_floats_are_left() -> (tensor<2xf32>, tensor<f32>) {
  %x = ingot.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %exp = ingot.exp %x : tensor<2xf32>
  %sum = ingot.reduce add %x axes [0] : tensor<2xf32> -> tensor<f32>
  return %exp, %sum : tensor<2xf32>, tensor<f32>
}

// CHECK-LABEL: @subnormals_are_left
//       CHECK:   ingot.mul
func.func @subnormals_are_left() -> tensor<f32> {
  %x = ingot.constant dense<1.0e-20> : tensor<f32>
  %y = ingot.mul %x, %x : tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @large_tensors_are_left
//       CHECK:   ingot.broadcast
//       CHECK:   ingot.iota
func.func @large_tensors_are_left() -> (tensor<1025xf32>, tensor<1000000x1000000xi32>) {
  %one = ingot.constant dense<1.0> : tensor<f32>
  %ones = ingot.broadcast %one axes [] : tensor<f32> -> tensor<1025xf32>
  %counts = ingot.iota axis 0 : tensor<1000000x1000000xi32>
  return %ones, %counts : tensor<1025xf32>, tensor<1000000x1000000xi32>
}

// CHECK-LABEL: @slice_outside_its_input_is_left
//       CHECK:   ingot.slice
func.func @slice_outside_its_input_is_left() -> tensor<2xi32> {
  %x = ingot.constant dense<[1, 2]> : tensor<2xi32>
  %y = ingot.slice %x from [1] step [3] : tensor<2xi32> -> tensor<2xi32>
  return %y : tensor<2xi32>
}
