// RUN: ingot-opt %s --ingot-differentiate --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @slices_share_one_accumulator
//       CHECK:   %[[ZEROS:.+]] = ingot.broadcast {{.*}} -> tensor<5000xf32>
//       CHECK:   %[[FIRST:.+]] = ingot.update_slice %[[ZEROS]]
//   CHECK-NOT:   ingot.broadcast
//       CHECK:   ingot.add {{.*}} : tensor<2xf32>
//  CHECK-NEXT:   %[[SECOND:.+]] = ingot.update_slice %[[FIRST]]
//  CHECK-NEXT:   return %[[SECOND]]
func.func @slices_share_one_accumulator(%arg: tensor<5000xf32>) -> tensor<5000xf32> {
  %x = ingot.watch %arg : tensor<5000xf32>
  %a = ingot.slice %x from [0] step [1] : tensor<5000xf32> -> tensor<2xf32>
  %b = ingot.slice %x from [1] step [1] : tensor<5000xf32> -> tensor<2xf32>
  %y = ingot.mul %a, %b : tensor<2xf32>
  %dx = ingot.gradient %y wrt %x variables [] rows []
      : (tensor<2xf32>, tensor<5000xf32>) -> tensor<5000xf32>
  return %dx : tensor<5000xf32>
}

// CHECK-LABEL: @split_becomes_concat
//       CHECK:   %[[A:.+]] = ingot.slice %arg0 from [0, 0]
//       CHECK:   %[[B:.+]] = ingot.slice %arg0 from [0, 2]
//  CHECK-NEXT:   ingot.concat %[[B]], %[[A]] axis 1
func.func @split_becomes_concat(%arg: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %x = ingot.watch %arg : tensor<3x4xf32>
  %a = ingot.slice %x from [0, 0] step [1, 1] : tensor<3x4xf32> -> tensor<3x2xf32>
  %b = ingot.slice %x from [0, 2] step [1, 1] : tensor<3x4xf32> -> tensor<3x2xf32>
  %y = ingot.mul %a, %b : tensor<3x2xf32>
  %dx = ingot.gradient %y wrt %x variables [] rows []
      : (tensor<3x2xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  return %dx : tensor<3x4xf32>
}

ingot.variable @table "table" : tensor<5000x4xf32>

// CHECK-LABEL: @gathers_share_one_accumulator
//       CHECK:   %[[FIRST:.+]] = ingot.scatter add
//  CHECK-NEXT:   %[[SECOND:.+]] = ingot.scatter add %[[FIRST]]
//  CHECK-NEXT:   return %[[SECOND]]
func.func @gathers_share_one_accumulator(%i: tensor<2xi64>, %j: tensor<2xi64>) -> tensor<5000x4xf32> {
  %table = ingot.read @table : tensor<5000x4xf32>
  %a = ingot.gather %table at %i axis 0 : tensor<5000x4xf32>, tensor<2xi64> -> tensor<2x4xf32>
  %b = ingot.gather %table at %j axis 0 : tensor<5000x4xf32>, tensor<2xi64> -> tensor<2x4xf32>
  %y = ingot.mul %a, %b : tensor<2x4xf32>
  %dense = ingot.gradient %y variables [@table] rows [] : (tensor<2x4xf32>) -> tensor<5000x4xf32>
  return %dense : tensor<5000x4xf32>
}

// CHECK-LABEL: @rows_are_never_dense
//   CHECK-NOT:   ingot.scatter
//       CHECK:   ingot.concat {{.*}} -> tensor<4xi64>
//  CHECK-NEXT:   ingot.concat {{.*}} -> tensor<4x4xf32>
func.func @rows_are_never_dense(%i: tensor<2xi64>, %j: tensor<2xi64>)
    -> (tensor<?xi64>, tensor<?x4xf32>) {
  %table = ingot.read @table : tensor<5000x4xf32>
  %a = ingot.gather %table at %i axis 0 : tensor<5000x4xf32>, tensor<2xi64> -> tensor<2x4xf32>
  %b = ingot.gather %table at %j axis 0 : tensor<5000x4xf32>, tensor<2xi64> -> tensor<2x4xf32>
  %y = ingot.mul %a, %b : tensor<2x4xf32>
  %numbers, %rows = ingot.gradient %y variables [] rows [@table]
      : (tensor<2x4xf32>) -> (tensor<?xi64>, tensor<?x4xf32>)
  return %numbers, %rows : tensor<?xi64>, tensor<?x4xf32>
}
