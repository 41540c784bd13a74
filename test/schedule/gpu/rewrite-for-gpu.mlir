// RUN: ingot-opt %s --ingot-rewrite-for-gpu --ingot-fold --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @a_convolution_s_gradient_is_a_product_of_windows
//       CHECK:   ingot.update_slice {{.*}} from [0, 1, 0] {{.*}} into tensor<2x10x4xf32>
//       CHECK:   %[[WINDOWS:.+]] = ingot.windows {{.*}} -> tensor<2x8x3x4xf32>
//       CHECK:   ingot.slice {{.*}} from [2, 0, 0, 0] step [-1, 1, 1, 1]
//       CHECK:   %[[SUM:.+]] = ingot.dot %[[WINDOWS]] {{.*}} -> tensor<2x8x5xf32>
//  CHECK-NEXT:   return %[[SUM]]
func.func @a_convolution_s_gradient_is_a_product_of_windows(%dy: tensor<2x8x4xf32>, %w: tensor<3x5x4xf32>) -> tensor<2x8x5xf32> {
  %0 = ingot.dot %dy [0, 1, 4], %w [2, 3, 4] : tensor<2x8x4xf32>, tensor<3x5x4xf32> -> tensor<2x8x3x5xf32>
  %1 = ingot.overlap_add %0 axis 1 strides [1] dilations [1] : tensor<2x8x3x5xf32> -> tensor<2x10x5xf32>
  %2 = ingot.slice %1 from [0, 1, 0] step [1, 1, 1] : tensor<2x10x5xf32> -> tensor<2x8x5xf32>
  return %2 : tensor<2x8x5xf32>
}

// CHECK-LABEL: @a_stride_splits_the_filter_into_phases
//       CHECK:   %[[PHASES:.+]] = ingot.dot {{.*}} : tensor<10x3x4xf32>, tensor<3x2x5x4xf32> -> tensor<10x2x5xf32>
//       CHECK:   ingot.overlap_add %[[PHASES]] axis 0 strides [2] dilations [1]
func.func @a_stride_splits_the_filter_into_phases(%dy: tensor<8x4xf32>, %w: tensor<6x5x4xf32>) -> tensor<20x5xf32> {
  %0 = ingot.dot %dy [0, 3], %w [1, 2, 3] : tensor<8x4xf32>, tensor<6x5x4xf32> -> tensor<8x6x5xf32>
  %1 = ingot.overlap_add %0 axis 0 strides [2] dilations [1] : tensor<8x6x5xf32> -> tensor<20x5xf32>
  return %1 : tensor<20x5xf32>
}

// CHECK-LABEL: @other_windows_are_gathered
//       CHECK:   ingot.gather {{.*}} : tensor<24x5xf32>, tensor<17x2xi64> -> tensor<17x2x5xf32>
//       CHECK:   ingot.select
//       CHECK:   ingot.reduce add {{.*}} axes [1]
//   CHECK-NOT:   ingot.overlap_add
func.func @other_windows_are_gathered(%x: tensor<8x3x5xf32>) -> tensor<17x5xf32> {
  %0 = ingot.overlap_add %x axis 0 strides [2] dilations [1] : tensor<8x3x5xf32> -> tensor<17x5xf32>
  return %0 : tensor<17x5xf32>
}

// CHECK-LABEL: @repeats_within_a_window_are_not_stored
//       CHECK:   ingot.gather {{.*}} : tensor<8x5xf32>, tensor<10x3xi64>
func.func @repeats_within_a_window_are_not_stored(%x: tensor<8x5xf32>) -> tensor<10x5xf32> {
  %0 = ingot.broadcast %x axes [0, 2] : tensor<8x5xf32> -> tensor<8x3x5xf32>
  %1 = ingot.overlap_add %0 axis 0 strides [1] dilations [1] : tensor<8x3x5xf32> -> tensor<10x5xf32>
  return %1 : tensor<10x5xf32>
}

// CHECK-LABEL: @windows_that_are_apart_stay
//  CHECK-NEXT:   ingot.overlap_add
func.func @windows_that_are_apart_stay(%x: tensor<8x2x5xf32>) -> tensor<16x5xf32> {
  %0 = ingot.overlap_add %x axis 0 strides [2] dilations [1] : tensor<8x2x5xf32> -> tensor<16x5xf32>
  return %0 : tensor<16x5xf32>
}

// CHECK-LABEL: @what_is_placed_on_a_cpu_stays
//  CHECK-NEXT:   ingot.overlap_add
func.func @what_is_placed_on_a_cpu_stays(%x: tensor<8x3xf32>) -> tensor<10xf32> {
  %0 = ingot.overlap_add %x axis 0 strides [1] dilations [1] {ingot.device = "/cpu:0"} : tensor<8x3xf32> -> tensor<10xf32>
  return %0 : tensor<10xf32>
}

// CHECK-LABEL: @factors_are_widened_last
//       CHECK:   ingot.update_slice {{.*}} into tensor<10xf16>
//       CHECK:   %[[WINDOWS:.+]] = ingot.windows {{.*}} -> tensor<8x3xf16>
//       CHECK:   %[[WIDE:.+]] = ingot.convert %[[WINDOWS]]
//       CHECK:   ingot.dot %[[WIDE]]
func.func @factors_are_widened_last(%x: tensor<8xf16>, %w: tensor<3x4xf16>) -> tensor<8x4xf32> {
  %zeros = ingot.constant dense<0.0> : tensor<10xf32>
  %0 = ingot.convert %x : tensor<8xf16> -> tensor<8xf32>
  %1 = ingot.update_slice %zeros, %0 from [1] step [1] : tensor<8xf32> into tensor<10xf32>
  %2 = ingot.windows %1 axis 0 strides [1] dilations [1] : tensor<10xf32> -> tensor<8x3xf32>
  %3 = ingot.convert %w : tensor<3x4xf16> -> tensor<3x4xf32>
  %4 = ingot.dot %2 [0, 2], %3 [2, 1] : tensor<8x3xf32>, tensor<3x4xf32> -> tensor<8x4xf32>
  return %4 : tensor<8x4xf32>
}
