// RUN: ingot-opt %s --ingot-fuse --plan-merge-loops --plan-split-reductions | FileCheck %s
// RUN: ingot-opt %s --ingot-fuse --plan-merge-loops --plan-split-reductions --plan-elide-copies \
// RUN:   --plan-emit-cpu-kernels | FileCheck %s --check-prefix=CODE

!pooled = tensor<16x5x64xf32>
!shares = tensor<16x5x4x64xf32>
!places = tensor<16x5x4x64xui8>

// CHECK-LABEL: @both_gradients_read_the_pooled_gradient
//       CHECK:   plan.kernel [16, 5, 4, 3, 32] ordered [1, 4] attributes {plan.pooled}
//  CHECK-NEXT:     plan.reduce add [64]
//       CHECK:       ingot.select
//   CHECK-NOT:   plan.reserve {{.+}} [16, 20, 64]
//       CHECK:   plan.kernel [64, 3, 32] attributes {plan.pooled}
//  CHECK-NEXT:     plan.reduce add [16, 5, 4]
//   CODE-LABEL: @both_gradients_read_the_pooled_gradient
//         CODE:   llvm.intr.cttz
// CODE-COUNT-12:  llvm.intr.fmuladd{{.*}} -> vector<8xf32>
//         CODE:   llvm.intr.cttz
func.func @both_gradients_read_the_pooled_gradient(%x: tensor<16x22x32xf32>, %w: tensor<3x32x64xf32>, %y: !shares, %dy: !pooled) -> (tensor<16x22x32xf32>, tensor<3x32x64xf32>) {
  %winners = ingot.arg_reduce max %y axes [2] : !shares -> tensor<16x5x64xui8>
  %0 = ingot.broadcast %winners axes [0, 1, 3] : tensor<16x5x64xui8> -> !places
  %1 = ingot.iota axis 2 : !places
  %2 = ingot.compare eq %1, %0 : !places
  %3 = ingot.broadcast %dy axes [0, 1, 3] : !pooled -> !shares
  %4 = ingot.constant dense<0.0> : !shares
  %5 = ingot.select %2, %3, %4 : !shares
  %unpooled = ingot.overlap_add %5 axis 1 strides [4] dilations [1] : !shares -> tensor<16x20x64xf32>
  %6 = ingot.dot %unpooled [0, 1, 4], %w [2, 3, 4] : tensor<16x20x64xf32>, tensor<3x32x64xf32> -> tensor<16x20x3x32xf32>
  %dx = ingot.overlap_add %6 axis 1 strides [1] dilations [1] : tensor<16x20x3x32xf32> -> tensor<16x22x32xf32>
  %7 = ingot.windows %x axis 1 strides [1] dilations [1] : tensor<16x22x32xf32> -> tensor<16x20x3x32xf32>
  %dw = ingot.dot %7 [3, 4, 0, 1], %unpooled [3, 4, 2] : tensor<16x20x3x32xf32>, tensor<16x20x64xf32> -> tensor<3x32x64xf32>
  return %dx, %dw : tensor<16x22x32xf32>, tensor<3x32x64xf32>
}

// CHECK-LABEL: @a_crop_becomes_padding_of_the_image
//       CHECK:   plan.reserve {{.+}} [16, 22, 32] : f32
//       CHECK:   plan.kernel [64, 3, 32] attributes {plan.pooled}
func.func @a_crop_becomes_padding_of_the_image(%x: tensor<16x19x32xf32>, %y: !shares, %dy: !pooled) -> tensor<3x32x64xf32> {
  %winners = ingot.arg_reduce max %y axes [2] : !shares -> tensor<16x5x64xui8>
  %0 = ingot.broadcast %winners axes [0, 1, 3] : tensor<16x5x64xui8> -> !places
  %1 = ingot.iota axis 2 : !places
  %2 = ingot.compare eq %1, %0 : !places
  %3 = ingot.broadcast %dy axes [0, 1, 3] : !pooled -> !shares
  %4 = ingot.constant dense<0.0> : !shares
  %5 = ingot.select %2, %3, %4 : !shares
  %6 = ingot.overlap_add %5 axis 1 strides [4] dilations [1] : !shares -> tensor<16x20x64xf32>
  %unpooled = ingot.slice %6 from [0, 1, 0] step [1, 1, 1] : tensor<16x20x64xf32> -> tensor<16x17x64xf32>
  %7 = ingot.windows %x axis 1 strides [1] dilations [1] : tensor<16x19x32xf32> -> tensor<16x17x3x32xf32>
  %dw = ingot.dot %7 [3, 4, 0, 1], %unpooled [3, 4, 2] : tensor<16x17x3x32xf32>, tensor<16x17x64xf32> -> tensor<3x32x64xf32>
  return %dw : tensor<3x32x64xf32>
}

// CHECK-LABEL: @too_few_zeros_stay_dense
//   CHECK-NOT:   plan.pooled
func.func @too_few_zeros_stay_dense(%x: tensor<16x8x2xf32>, %y: !shares, %dy: !pooled) -> tensor<1x2x64xf32> {
  %winners = ingot.arg_reduce max %y axes [2] : !shares -> tensor<16x5x64xui8>
  %0 = ingot.broadcast %winners axes [0, 1, 3] : tensor<16x5x64xui8> -> !places
  %1 = ingot.iota axis 2 : !places
  %2 = ingot.compare eq %1, %0 : !places
  %3 = ingot.broadcast %dy axes [0, 1, 3] : !pooled -> !shares
  %4 = ingot.constant dense<0.0> : !shares
  %5 = ingot.select %2, %3, %4 : !shares
  %unpooled = ingot.overlap_add %5 axis 1 strides [1] dilations [1] : !shares -> tensor<16x8x64xf32>
  %7 = ingot.windows %x axis 1 strides [1] dilations [1] : tensor<16x8x2xf32> -> tensor<16x8x1x2xf32>
  %dw = ingot.dot %7 [3, 4, 0, 1], %unpooled [3, 4, 2] : tensor<16x8x1x2xf32>, tensor<16x8x64xf32> -> tensor<1x2x64xf32>
  return %dw : tensor<1x2x64xf32>
}
