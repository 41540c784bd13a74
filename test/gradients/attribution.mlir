// RUN: ingot-opt %s --ingot-differentiate --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK-LABEL: @keeps_place_and_device
//       CHECK:   ingot.cos %arg0 {ingot.device = "/gpu:1"} : tensor<f32> loc("wave")
func.func @keeps_place_and_device(%arg: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %y = ingot.sin %x {ingot.device = "/gpu:1"} : tensor<f32> loc("wave")
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}

// CHECK-LABEL: @skips_unwanted_paths
//   CHECK-NOT:   ingot.cos
func.func @skips_unwanted_paths(%arg: tensor<f32>, %other: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %wave = ingot.sin %other : tensor<f32>
  %y = ingot.mul %x, %wave : tensor<f32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}
