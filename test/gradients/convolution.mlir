// RUN: ingot-opt %s --ingot-differentiate --ingot-remove-dead-code | FileCheck %s

!image = tensor<2x9x3xf32>
!windows = tensor<2x7x3x3xf32>
!filter = tensor<3x3x4xf32>
!output = tensor<2x7x4xf32>

// CHECK-LABEL: @gradients_stay_convolutions
//       CHECK:   %[[WINDOWS:.+]] = ingot.windows
//       CHECK:   %[[SPREAD:.+]] = ingot.dot %[[DY:.+]] [0, 1, 4], %arg1 [2, 3, 4]
//  CHECK-NEXT:   %[[DX:.+]] = ingot.overlap_add %[[SPREAD]] axis 1 strides [1] dilations [1]
//  CHECK-NEXT:   %[[DW:.+]] = ingot.dot %[[WINDOWS]] [3, 4, 0, 1], %[[DY]] [3, 4, 2]
//  CHECK-NEXT:   return %[[DX]], %[[DW]]
func.func @gradients_stay_convolutions(%image: !image, %filter: !filter) -> (!image, !filter) {
  %x = ingot.watch %image : !image
  %w = ingot.watch %filter : !filter
  %windows = ingot.windows %x axis 1 strides [1] dilations [1] : !image -> !windows
  %y = ingot.dot %windows [0, 1, 3, 4], %w [3, 4, 2] : !windows, !filter -> !output
  %dx, %dw = ingot.gradient %y wrt %x, %w variables [] rows []
      : (!output, !image, !filter) -> (!image, !filter)
  return %dx, %dw : !image, !filter
}

// CHECK-LABEL: @windows_with_two_users_are_not_summed
//       CHECK:   %[[FIRST:.+]] = ingot.overlap_add
//       CHECK:   %[[SECOND:.+]] = ingot.overlap_add
//  CHECK-NEXT:   ingot.add %[[FIRST]], %[[SECOND]]
func.func @windows_with_two_users_are_not_summed(%image: !image, %v: !filter, %w: !filter) -> !image {
  %x = ingot.watch %image : !image
  %windows = ingot.windows %x axis 1 strides [1] dilations [1] : !image -> !windows
  %a = ingot.dot %windows [0, 1, 3, 4], %v [3, 4, 2] : !windows, !filter -> !output
  %b = ingot.dot %windows [0, 1, 3, 4], %w [3, 4, 2] : !windows, !filter -> !output
  %y = ingot.add %a, %b : !output
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (!output, !image) -> !image
  return %dx : !image
}
