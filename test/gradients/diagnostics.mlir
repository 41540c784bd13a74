// RUN: ingot-opt %s --ingot-differentiate --split-input-file --verify-diagnostics

func.func @unconnected_tensor(%arg: tensor<f32>) -> tensor<f32> {
  // expected-note @+1 {{that tensor is defined here}}
  %x = ingot.watch %arg : tensor<f32>
  %y = ingot.floor %x : tensor<f32>
  // expected-warning @+1 {{with respect to one tensor is zero}}
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}

// -----

func.func @unconnected_named_tensor(%arg: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32> loc("pixels")
  // expected-warning @+1 {{with respect to 'pixels' is zero}}
  %dx = ingot.gradient %arg wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  // expected-note @unknown {{that tensor is defined here}}
  return %dx : tensor<f32>
}

// -----

ingot.variable @w "net/w" : tensor<f32>

func.func @unconnected_variable(%y: tensor<f32>) -> tensor<f32> {
  // expected-warning @+1 {{with respect to the variable 'net/w' is zero}}
  %dw = ingot.gradient %y variables [@w] rows [] : (tensor<f32>) -> tensor<f32>
  return %dw : tensor<f32>
}

// -----

func.func @no_gradient(%arg: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  // expected-error @+1 {{NextAfter has no gradient}}
  %y = ingot.no_gradient "NextAfter" %x of(%x : tensor<f32>) : tensor<f32>
  // expected-note @+1 {{the gradient is asked for here}}
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}

// -----

func.func @routine(%arg: tensor<4xf32>) -> tensor<4xf32> {
  %x = ingot.watch %arg : tensor<4xf32>
  // expected-error @+1 {{'unique' has no gradient}}
  %y, %places = ingot.extern "unique"(%x) : (tensor<4xf32>) -> (tensor<?xf32>, tensor<4xi32>)
  // expected-note @+1 {{the gradient is asked for here}}
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// -----

func.func @no_gradient_beside_the_path(%arg: tensor<f32>, %other: tensor<f32>) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %factor = ingot.no_gradient "NextAfter" %other of(%other : tensor<f32>) : tensor<f32>
  %y = ingot.mul %x, %factor : tensor<f32>
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}

// -----

func.func @no_gradient_in_a_loop(%arg: tensor<f32>, %go: i1) -> tensor<f32> {
  %x = ingot.watch %arg : tensor<f32>
  %rounds, %y = ingot.while %go (%x) varying [[]] : tensor<f32> {
  ^bb0(%round: index, %carried: tensor<f32>):
    // expected-error @+1 {{NextAfter has no gradient}}
    %after = ingot.no_gradient "NextAfter" %carried of(%carried : tensor<f32>) : tensor<f32>
    %next = ingot.sin %after : tensor<f32>
    ingot.next %go, %next : tensor<f32>
  }
  // expected-note @+1 {{the gradient is asked for here}}
  %dx = ingot.gradient %y wrt %x variables [] rows [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}
