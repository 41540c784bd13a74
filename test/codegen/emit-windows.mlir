// RUN: ingot-opt %s --ingot-fuse --plan-merge-loops --plan-split-reductions --plan-elide-copies \
// RUN:   --plan-emit-cpu-kernels | FileCheck %s

//    CHECK-LABEL: @eight_pixels_meet_their_taps_without_a_loop
//          CHECK:   llvm.intr.fmuladd
//      CHECK-NOT:   scf.for
// CHECK-COUNT-71:   llvm.intr.fmuladd{{.*}} -> vector<8xf32>
//  CHECK-COUNT-8:   llvm.store
//      CHECK-NOT:   llvm.intr.fmuladd
func.func @eight_pixels_meet_their_taps_without_a_loop(%x: tensor<18x18x32xf32>, %w: tensor<3x3x32xf32>) -> tensor<16x16x32xf32> {
  %0 = ingot.windows %x axis 0 strides [1, 1] dilations [1, 1] : tensor<18x18x32xf32> -> tensor<16x16x3x3x32xf32>
  %1 = ingot.dot %0 [0, 1, 3, 4, 2], %w [3, 4, 2] : tensor<16x16x3x3x32xf32>, tensor<3x3x32xf32> -> tensor<16x16x32xf32>
  return %1 : tensor<16x16x32xf32>
}

// CHECK-LABEL: @a_multiplier_fills_whole_vectors
//       CHECK:   vector.shuffle %{{.+}} [0, 0, 1, 1, 2, 2, 3, 3] : vector<4xf32>
func.func @a_multiplier_fills_whole_vectors(%x: tensor<18x32xf32>, %w: tensor<3x32x2xf32>) -> tensor<16x32x2xf32> {
  %0 = ingot.windows %x axis 0 strides [1] dilations [1] : tensor<18x32xf32> -> tensor<16x3x32xf32>
  %1 = ingot.dot %0 [0, 3, 1], %w [3, 1, 2] : tensor<16x3x32xf32>, tensor<3x32x2xf32> -> tensor<16x32x2xf32>
  return %1 : tensor<16x32x2xf32>
}

// The transform of a tile of the image comes first, and stores each of its 4x4 points.
//    CHECK-LABEL: @winograd_takes_many_channels
// CHECK-COUNT-16:   llvm.load{{.*}} -> vector<8xf32>
// CHECK-COUNT-16:   llvm.store{{.*}} : vector<8xf32>
//  CHECK-COUNT-9:   llvm.load{{.*}} -> vector<8xf32>
//          CHECK:   arith.subf
func.func @winograd_takes_many_channels(%x: tensor<18x18x64xf32>, %w: tensor<3x3x64x64xf32>) -> tensor<16x16x64xf32> {
  %0 = ingot.windows %x axis 0 strides [1, 1] dilations [1, 1] : tensor<18x18x64xf32> -> tensor<16x16x3x3x64xf32>
  %1 = ingot.dot %0 [0, 1, 3, 4, 5], %w [3, 4, 5, 2] : tensor<16x16x3x3x64xf32>, tensor<3x3x64x64xf32> -> tensor<16x16x64xf32>
  return %1 : tensor<16x16x64xf32>
}

// CHECK-LABEL: @few_channels_are_summed_directly
//   CHECK-NOT:   arith.subf
func.func @few_channels_are_summed_directly(%x: tensor<66x66x3xf32>, %w: tensor<3x3x3x64xf32>) -> tensor<64x64x64xf32> {
  %0 = ingot.windows %x axis 0 strides [1, 1] dilations [1, 1] : tensor<66x66x3xf32> -> tensor<64x64x3x3x3xf32>
  %1 = ingot.dot %0 [0, 1, 3, 4, 5], %w [3, 4, 5, 2] : tensor<64x64x3x3x3xf32>, tensor<3x3x3x64xf32> -> tensor<64x64x64xf32>
  return %1 : tensor<64x64x64xf32>
}
