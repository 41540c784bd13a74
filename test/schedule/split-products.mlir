// RUN: ingot-opt %s --ingot-fuse --plan-merge-loops --plan-split-reductions | FileCheck %s

// CHECK-LABEL: @a_deep_product_has_equal_parts
//       CHECK:   plan.kernel [2, 128, 512]
//       CHECK:     plan.reduce add [800] of
func.func @a_deep_product_has_equal_parts(%x: tensor<1600x128xf32>, %y: tensor<1600x512xf32>) -> tensor<128x512xf32> {
  %0 = ingot.dot %x [2, 0], %y [2, 1] : tensor<1600x128xf32>, tensor<1600x512xf32> -> tensor<128x512xf32>
  return %0 : tensor<128x512xf32>
}

// CHECK-LABEL: @a_large_matrix_is_shared_by_whole_rows
//       CHECK:   plan.kernel [4, 1024]
//       CHECK:     plan.reduce add [400] of
func.func @a_large_matrix_is_shared_by_whole_rows(%x: tensor<1x1600xf32>, %w: tensor<1600x1024xf32>) -> tensor<1x1024xf32> {
  %0 = ingot.dot %x [0, 2], %w [2, 1] : tensor<1x1600xf32>, tensor<1600x1024xf32> -> tensor<1x1024xf32>
  return %0 : tensor<1x1024xf32>
}
