// RUN: ingot-opt %s --ingot-fuse --plan-merge-loops --plan-elide-copies --plan-emit-cpu-kernels | FileCheck %s

// CHECK-LABEL: @long_sums_hide_the_wait_for_their_place
//       CHECK:   llvm.intr.prefetch{{.*}}rw = 1
func.func @long_sums_hide_the_wait_for_their_place(%a: tensor<128x256xf32>, %b: tensor<256x128xf32>) -> tensor<128x128xf32> {
  %0 = ingot.dot %a [0, 2], %b [2, 1] : tensor<128x256xf32>, tensor<256x128xf32> -> tensor<128x128xf32>
  return %0 : tensor<128x128xf32>
}

// CHECK-LABEL: @short_sums_do_not_ask
//   CHECK-NOT:   rw = 1
func.func @short_sums_do_not_ask(%a: tensor<128x16xf32>, %b: tensor<16x128xf32>) -> tensor<128x128xf32> {
  %0 = ingot.dot %a [0, 2], %b [2, 1] : tensor<128x16xf32>, tensor<16x128xf32> -> tensor<128x128xf32>
  return %0 : tensor<128x128xf32>
}
