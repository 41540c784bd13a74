// RUN: ingot-opt %s --ingot-differentiate --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @same_size_is_not_split
//   CHECK-NOT:   ingot.reshape
//       CHECK:   ingot.reduce add %{{.+}} axes [1] [%{{.+}}] : tensor<?x8xf32> -> tensor<?xf32>
func.func @same_size_is_not_split(%arg: tensor<?xf32>) -> tensor<?xf32> {
  %n = ingot.dim %arg, 0 : tensor<?xf32>
  %x = ingot.watch %arg [%n] : tensor<?xf32>
  %y = ingot.broadcast %x axes [0] [%n] : tensor<?xf32> -> tensor<?x8xf32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<?x8xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %dx : tensor<?xf32>
}

// CHECK-LABEL: @one_or_all_at_run_time
//       CHECK:   %[[M:.+]] = ingot.dim %arg0, 0
//       CHECK:   %[[COPIES:.+]] = arith.divui %arg1
//       CHECK:   %[[SPLIT:.+]] = ingot.reshape %{{.+}} [%[[COPIES]], %[[M]]]
//       CHECK:   ingot.reduce add %[[SPLIT]] axes [0] [%[[M]]]
func.func @one_or_all_at_run_time(%arg: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %m = ingot.dim %arg, 0 : tensor<?xf32>
  %x = ingot.watch %arg [%m] : tensor<?xf32>
  %y = ingot.broadcast %x axes [0] [%n] : tensor<?xf32> -> tensor<?xf32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %dx : tensor<?xf32>
}
