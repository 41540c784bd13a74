// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @run_time_sizes_are_listed(%x: tensor<?xf32>) {
  // expected-error @below {{needs 1 run-time sizes, but has 0}}
  %0 = ingot.neg %x : tensor<?xf32>
  return
}

// -----

func.func @convert_keeps_the_shape(%x: tensor<2xf32>) {
  // expected-error @below {{must keep the shape}}
  %0 = ingot.convert %x : tensor<2xf32> -> tensor<3xi32>
  return
}

// -----

func.func @bitcast_keeps_the_width(%x: tensor<2xf32>) {
  // expected-error @below {{must keep the width}}
  %0 = ingot.bitcast %x : tensor<2xf32> -> tensor<2xi64>
  return
}

// -----

func.func @reshape_keeps_the_elements(%x: tensor<6xf32>) {
  // expected-error @below {{must keep the number of elements}}
  %0 = ingot.reshape %x : tensor<6xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @broadcast_repeats_only_ones(%x: tensor<3xf32>) {
  // expected-error @below {{where its other types give 'tensor<2x3xf32>'}}
  %0 = ingot.broadcast %x axes [1] : tensor<3xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @transpose_permutes(%x: tensor<2x2xf32>) {
  // expected-error @below {{needs a permutation}}
  %0 = ingot.transpose %x by [1, 1] : tensor<2x2xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @slice_covers_each_axis(%x: tensor<2x2xf32>) {
  // expected-error @below {{needs a start, a step and a size for each axis}}
  %0 = ingot.slice %x from [0] step [1] : tensor<2x2xf32> -> tensor<1x2xf32>
  return
}

// -----

func.func @windows_slide_over_axes_that_exist(%x: tensor<4xf32>) {
  // expected-error @below {{needs a stride and a dilation for each axis}}
  %0 = ingot.windows %x axis 1 strides [1] dilations [1] : tensor<4xf32> -> tensor<4x1xf32>
  return
}

// -----

func.func @reduced_axes_increase(%x: tensor<2x2xf32>) {
  // expected-error @below {{needs increasing axes}}
  %0 = ingot.reduce add %x axes [1, 0] : tensor<2x2xf32> -> tensor<f32>
  return
}

// -----

func.func @a_label_has_one_size(%a: tensor<2x3xf32>, %b: tensor<4x2xf32>) {
  // expected-error @below {{has two sizes for label 2}}
  %0 = ingot.dot %a [0, 2], %b [2, 1] : tensor<2x3xf32>, tensor<4x2xf32> -> tensor<2x2xf32>
  return
}

// -----

ingot.variable @v "v" : tensor<2xf32>
func.func @a_read_has_the_variables_type() {
  // expected-error @below {{needs @v to be a variable of 'tensor<3xf32>'}}
  %0 = ingot.read @v : tensor<3xf32>
  return
}

// -----

func.func @an_index_has_a_stride_for_each_loop() {
  plan.kernel [2, 3] {
    // expected-error @below {{a stride for each enclosing loop}}
    %0 = plan.index [0, 1]
  }
  return
}

// -----

func.func @ordered_loops_exist() {
  // expected-error @below {{needs `ordered` to be a range of its loops}}
  plan.kernel [2] ordered [1, 2] {}
  return
}
