// RUN: ingot-opt %s --ingot-differentiate --ingot-remove-dead-code | FileCheck %s

// CHECK-LABEL: @tanh_gradient_reuses_result
//       CHECK:   %[[Y:.+]] = ingot.tanh
//   CHECK-NOT:   ingot.tanh
//       CHECK:   ingot.mul %[[Y]], %[[Y]]
func.func @tanh_gradient_reuses_result(%arg: tensor<8xf32>) -> tensor<8xf32> {
  %x = ingot.watch %arg : tensor<8xf32>
  %y = ingot.tanh %x : tensor<8xf32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %dx : tensor<8xf32>
}

// CHECK-LABEL: @second_order
//       CHECK:   %[[SIN:.+]] = ingot.sin %arg0
//       CHECK:   %[[DDX:.+]] = ingot.mul %{{.+}}, %[[SIN]]
//       CHECK:   return %[[DDX]]
func.func @second_order(%arg: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %y = ingot.sin %x : tensor<f32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %ddx = ingot.gradient %dx wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %ddx : tensor<f32>
}

// CHECK-LABEL: @only_paths_through_the_watch_count
//  CHECK-NEXT:   return %arg0
func.func @only_paths_through_the_watch_count(%arg: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %y = ingot.mul %x, %arg : tensor<f32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}

// CHECK-LABEL: @stop_gradient_is_a_constant
//  CHECK-NEXT:   return %arg0
func.func @stop_gradient_is_a_constant(%arg: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %held = ingot.stop_gradient %x : tensor<f32>
  %y = ingot.mul %x, %held : tensor<f32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}

// CHECK-LABEL: @custom_rule_replaces_the_path
//       CHECK:   %[[Y:.+]] = ingot.floor %arg0
//       CHECK:   %[[DX:.+]] = ingot.sub %{{.+}}, %[[Y]]
//       CHECK:   return %[[DX]]
func.func @custom_rule_replaces_the_path(%arg: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %floor = ingot.floor %x : tensor<f32>
  %y = ingot.custom_gradient %floor of(%x : tensor<f32>) : tensor<f32> {
  ^bb0(%result: tensor<f32>, %cotangent: tensor<f32>):
    %term = ingot.sub %cotangent, %result : tensor<f32>
    ingot.yield %term : tensor<f32>
  }
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}

ingot.variable @w "w" : tensor<f32>

// CHECK-LABEL: @variable_sums_over_its_reads
//       CHECK:   %[[FIRST:.+]] = ingot.read
//       CHECK:   %[[SECOND:.+]] = ingot.read
//       CHECK:   ingot.add %[[SECOND]], %[[FIRST]]
func.func @variable_sums_over_its_reads() -> tensor<f32> {
  %first = ingot.read @w : tensor<f32>
  %second = ingot.read @w : tensor<f32>
  %y = ingot.mul %first, %second : tensor<f32>
  %dw = ingot.gradient %y variables [@w] rows [] : (tensor<f32>) -> tensor<f32>
  return %dw : tensor<f32>
}

// CHECK-LABEL: @gradient_inside_a_branch
//       CHECK:   scf.if
//  CHECK-NEXT:     ingot.cos %arg0
func.func @gradient_inside_a_branch(%arg: tensor<f32>, %condition: i1) {
  %x = ingot.watch %arg : tensor<f32>
  %y = ingot.sin %x : tensor<f32>
  scf.if %condition {
    %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
    ingot.assign [@w] = %dx : tensor<f32>
  }
  return
}
