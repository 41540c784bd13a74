// RUN: ingot-opt %s --ingot-fuse --plan-merge-loops --plan-elide-copies --plan-form-chains | FileCheck %s

// CHECK-LABEL: @three_layers_go_down_an_image_together
//   CHECK-NOT:   plan.kernel
//       CHECK:   plan.chain %{{.+}} attributes {plan.band} {
//       CHECK:     plan.reserve %{{.+}} [%{{.+}}, 58, 58, 96] : f32
//       CHECK:     plan.reserve %{{.+}} [21504] : i8
//       CHECK:     plan.reduce add [16]
//       CHECK:     plan.reduce add [3, 3]
//       CHECK:     plan.reduce add [96]
func.func @three_layers_go_down_an_image_together(%x: tensor<?x56x56x16xf32>, %u: tensor<16x96xf32>, %v: tensor<3x3x96xf32>, %w: tensor<96x16xf32>) -> tensor<?x56x56x16xf32> {
  %n = ingot.dim %x, 0 : tensor<?x56x56x16xf32>
  %zero = ingot.constant dense<0.0> : tensor<f32>
  %zeros = ingot.broadcast %zero axes [] [%n] : tensor<f32> -> tensor<?x58x58x96xf32>
  %0 = ingot.dot %x [0, 1, 2, 4], %u [4, 3] [%n] : tensor<?x56x56x16xf32>, tensor<16x96xf32> -> tensor<?x56x56x96xf32>
  %1 = ingot.update_slice %zeros, %0 from [0, 1, 1, 0] step [1, 1, 1, 1] [%n] : tensor<?x56x56x96xf32> into tensor<?x58x58x96xf32>
  %2 = ingot.windows %1 axis 1 strides [1, 1] dilations [1, 1] [%n] : tensor<?x58x58x96xf32> -> tensor<?x56x56x3x3x96xf32>
  %3 = ingot.dot %2 [0, 1, 2, 4, 5, 3], %v [4, 5, 3] [%n] : tensor<?x56x56x3x3x96xf32>, tensor<3x3x96xf32> -> tensor<?x56x56x96xf32>
  %4 = ingot.dot %3 [0, 1, 2, 4], %w [4, 3] [%n] : tensor<?x56x56x96xf32>, tensor<96x16xf32> -> tensor<?x56x56x16xf32>
  return %4 : tensor<?x56x56x16xf32>
}

// CHECK-LABEL: @an_input_that_is_needed_later_is_stored
//   CHECK-NOT:   plan.band
func.func @an_input_that_is_needed_later_is_stored(%x: tensor<1x58x58x96xf32>, %v: tensor<3x3x96xf32>) -> (tensor<1x58x58x96xf32>, tensor<1x56x56x96xf32>) {
  %0 = ingot.neg %x : tensor<1x58x58x96xf32>
  %1 = ingot.windows %0 axis 1 strides [1, 1] dilations [1, 1] : tensor<1x58x58x96xf32> -> tensor<1x56x56x3x3x96xf32>
  %2 = ingot.dot %1 [0, 1, 2, 4, 5, 3], %v [4, 5, 3] : tensor<1x56x56x3x3x96xf32>, tensor<3x3x96xf32> -> tensor<1x56x56x96xf32>
  return %0, %2 : tensor<1x58x58x96xf32>, tensor<1x56x56x96xf32>
}
