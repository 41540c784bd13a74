// RUN: ingot-opt %s --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @neutral_operands
//  CHECK-NEXT:   return %arg0
func.func @neutral_operands(%x: tensor<4xf32>) -> tensor<4xf32> {
  %one = ingot.constant dense<1.0> : tensor<4xf32>
  %zero = ingot.constant dense<0.0> : tensor<4xf32>
  %negative_zero = ingot.constant dense<-0.0> : tensor<4xf32>
  %a = ingot.mul %one, %x : tensor<4xf32>
  %b = ingot.div %a, %one : tensor<4xf32>
  %c = ingot.sub %b, %zero : tensor<4xf32>
  %d = ingot.add %c, %negative_zero : tensor<4xf32>
  return %d : tensor<4xf32>
}

// A sum with 0 changes -0, and a product with 0 keeps NaN.
// CHECK-LABEL: @float_zero_is_not_neutral
//       CHECK:   ingot.add
//       CHECK:   ingot.mul
func.func @float_zero_is_not_neutral(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = ingot.constant dense<0.0> : tensor<4xf32>
  %a = ingot.add %x, %zero : tensor<4xf32>
  %b = ingot.mul %a, %zero : tensor<4xf32>
  return %b : tensor<4xf32>
}

// CHECK-LABEL: @select_on_a_repeated_constant
//  CHECK-NEXT:   return %arg1
func.func @select_on_a_repeated_constant(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %n = ingot.dim %x, 0 : tensor<?xf32>
  %false = ingot.constant dense<false> : tensor<i1>
  %mask = ingot.broadcast %false axes [] [%n] : tensor<i1> -> tensor<?xi1>
  %z = ingot.select %mask, %x, %y [%n] : tensor<?xf32>
  return %z : tensor<?xf32>
}

// CHECK-LABEL: @only_a_widening_round_trip_goes
//       CHECK:   %[[NARROW:.+]] = ingot.convert %arg0 : tensor<f32> -> tensor<f16>
//       CHECK:   %[[BACK:.+]] = ingot.convert %[[NARROW]]
//       CHECK:   return %arg0, %[[BACK]]
func.func @only_a_widening_round_trip_goes(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %wide = ingot.convert %x : tensor<f32> -> tensor<f64>
  %a = ingot.convert %wide : tensor<f64> -> tensor<f32>
  %narrow = ingot.convert %x : tensor<f32> -> tensor<f16>
  %b = ingot.convert %narrow : tensor<f16> -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @slice_of_a_concat
//  CHECK-NEXT:   return %arg1
func.func @slice_of_a_concat(%a: tensor<1xi32>, %b: tensor<1xi32>) -> tensor<1xi32> {
  %both = ingot.concat %a, %b axis 0 : tensor<1xi32>, tensor<1xi32> -> tensor<2xi32>
  %second = ingot.slice %both from [1] step [1] : tensor<2xi32> -> tensor<1xi32>
  return %second : tensor<1xi32>
}
