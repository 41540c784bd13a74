// RUN: ingot-opt %s --split-input-file --ingot-fuse | FileCheck %s

// CHECK-LABEL: @views_become_strides
//       CHECK:   plan.kernel [3, 2] {
//  CHECK-NEXT:     %[[AT:.+]] = plan.index [1, 2, 8]
//  CHECK-NEXT:     %[[X:.+]] = plan.load %{{.+}}[%[[AT]]]
//  CHECK-NEXT:     ingot.neg %[[X]] : f32
//   CHECK-NOT:   plan.kernel
func.func @views_become_strides(%x: tensor<16xf32>) -> tensor<3x2xf32> {
  %0 = ingot.reshape %x : tensor<16xf32> -> tensor<2x8xf32>
  %1 = ingot.slice %0 from [0, 1] step [1, 2] : tensor<2x8xf32> -> tensor<2x3xf32>
  %2 = ingot.transpose %1 by [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  %3 = ingot.neg %2 : tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: @run_time_batch_fuses_into_the_epilogue
//       CHECK:   %[[N:.+]] = plan.feed_size 0 axis 0
//       CHECK:   plan.kernel [%[[N]], 8] {
//       CHECK:     %[[DOT:.+]] = plan.reduce add [4]
//       CHECK:     %[[SUM:.+]] = ingot.add %[[DOT]]
//       CHECK:     ingot.tanh %[[SUM]]
//   CHECK-NOT:   plan.kernel
func.func @run_time_batch_fuses_into_the_epilogue(%x: tensor<?x4xf32>, %w: tensor<4x8xf32>, %bias: tensor<8xf32>) -> tensor<?x8xf32> {
  %n = ingot.dim %x, 0 : tensor<?x4xf32>
  %0 = ingot.dot %x [0, 2], %w [2, 1] [%n] : tensor<?x4xf32>, tensor<4x8xf32> -> tensor<?x8xf32>
  %1 = ingot.broadcast %bias axes [1] [%n] : tensor<8xf32> -> tensor<?x8xf32>
  %2 = ingot.add %0, %1 [%n] : tensor<?x8xf32>
  %3 = ingot.tanh %2 [%n] : tensor<?x8xf32>
  return %3 : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @an_epilogue_stays_with_its_product
//       CHECK:   plan.kernel [8, 8] {
//       CHECK:     plan.reduce add
//       CHECK:     ingot.tanh
//       CHECK:   plan.kernel [8] {
//       CHECK:     plan.reduce max
func.func @an_epilogue_stays_with_its_product(%x: tensor<8x8xf32>) -> tensor<8xf32> {
  %0 = ingot.dot %x [0, 2], %x [2, 1] : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
  %1 = ingot.tanh %0 : tensor<8x8xf32>
  %2 = ingot.reduce max %1 axes [1] : tensor<8x8xf32> -> tensor<8xf32>
  return %2 : tensor<8xf32>
}

// -----

// CHECK-LABEL: @what_a_broadcast_repeats_is_computed_once
//       CHECK:   plan.kernel [8] {
//       CHECK:     ingot.exp
//       CHECK:   plan.kernel [4, 8] {
//   CHECK-NOT:     ingot.exp
func.func @what_a_broadcast_repeats_is_computed_once(%x: tensor<4x8xf32>, %y: tensor<8xf32>) -> tensor<4x8xf32> {
  %0 = ingot.exp %y : tensor<8xf32>
  %1 = ingot.broadcast %0 axes [1] : tensor<8xf32> -> tensor<4x8xf32>
  %2 = ingot.mul %x, %1 : tensor<4x8xf32>
  return %2 : tensor<4x8xf32>
}

// -----

// CHECK-LABEL: @a_value_needed_later_is_stored_on_the_way
//       CHECK:   plan.reduce add [8] : f32 {
//       CHECK:     %[[E:.+]] = ingot.exp
//       CHECK:     plan.store %[[E]]
//       CHECK:     plan.yield %[[E]]
//   CHECK-NOT:   plan.kernel
func.func @a_value_needed_later_is_stored_on_the_way(%x: tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4xf32>) {
  %0 = ingot.exp %x : tensor<4x8xf32>
  %1 = ingot.reduce add %0 axes [1] : tensor<4x8xf32> -> tensor<4xf32>
  return %0, %1 : tensor<4x8xf32>, tensor<4xf32>
}

// -----

// CHECK-LABEL: @a_maximum_and_its_position_share_a_pass
//       CHECK:   plan.reduce max, arg_max [8] : f32, ui8
//   CHECK-NOT:   plan.reduce
func.func @a_maximum_and_its_position_share_a_pass(%x: tensor<4x8xf32>) -> (tensor<4xui8>, tensor<4xf32>) {
  %0 = ingot.arg_reduce max %x axes [1] : tensor<4x8xf32> -> tensor<4xui8>
  %1 = ingot.reduce max %x axes [1] : tensor<4x8xf32> -> tensor<4xf32>
  return %0, %1 : tensor<4xui8>, tensor<4xf32>
}

// -----

// CHECK-LABEL: @scalars_stay_on_the_host
//       CHECK:   %[[ROOT:.+]] = ingot.sqrt %{{.+}} : f32
//       CHECK:   plan.kernel [8] {
//       CHECK:     ingot.mul %{{.+}}, %[[ROOT]]
func.func @scalars_stay_on_the_host(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<8xf32> {
  %0 = ingot.sqrt %s : tensor<f32>
  %1 = ingot.broadcast %0 axes [] : tensor<f32> -> tensor<8xf32>
  %2 = ingot.mul %x, %1 : tensor<8xf32>
  return %2 : tensor<8xf32>
}

// -----

// CHECK-LABEL: @overlapping_windows_add_in_order
//       CHECK:   plan.kernel [2, 7, 4] {
//       CHECK:   plan.kernel [2, 5, 3, 4] ordered [1, 2] {
//       CHECK:     plan.reduce add [6]
//       CHECK:     plan.index [0, 28, 4, 4, 1]
func.func @overlapping_windows_add_in_order(%dy: tensor<2x5x6xf32>, %w: tensor<3x4x6xf32>) -> tensor<2x7x4xf32> {
  %0 = ingot.dot %dy [0, 1, 4], %w [2, 3, 4] : tensor<2x5x6xf32>, tensor<3x4x6xf32> -> tensor<2x5x3x4xf32>
  %1 = ingot.overlap_add %0 axis 1 strides [1] dilations [1] : tensor<2x5x3x4xf32> -> tensor<2x7x4xf32>
  return %1 : tensor<2x7x4xf32>
}

// -----

// CHECK-LABEL: @windows_that_tile_are_just_stored
//       CHECK:   plan.kernel [3, 2] {
//   CHECK-NOT:   plan.kernel
func.func @windows_that_tile_are_just_stored(%x: tensor<3x2xf32>) -> tensor<6xf32> {
  %0 = ingot.overlap_add %x axis 0 strides [2] dilations [1] : tensor<3x2xf32> -> tensor<6xf32>
  return %0 : tensor<6xf32>
}

// -----

// CHECK-LABEL: @devices_are_not_mixed
//       CHECK:   plan.kernel [8] attributes {ingot.device = "/gpu:0"}
//       CHECK:   plan.kernel [8] attributes {ingot.device = "/gpu:1"}
func.func @devices_are_not_mixed(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = ingot.exp %x {ingot.device = "/gpu:0"} : tensor<8xf32>
  %1 = ingot.neg %0 {ingot.device = "/gpu:1"} : tensor<8xf32>
  return %1 : tensor<8xf32>
}

// -----

// CHECK-LABEL: @a_gradient_joins_its_update_past_that_of_another_variable
//       CHECK:   plan.commit [0]
//       CHECK:   %[[GRADIENT:.+]] = plan.reduce add [4]
//       CHECK:   ingot.sub %{{.+}}, %[[GRADIENT]]
ingot.variable @bias "bias" : tensor<4x64xf32>
ingot.variable @w "w" : tensor<64x64xf32>
func.func @a_gradient_joins_its_update_past_that_of_another_variable(%x: tensor<4x64xf32>) {
  %0 = ingot.neg %x : tensor<4x64xf32>
  %1 = ingot.dot %0 [2, 0], %0 [2, 1] : tensor<4x64xf32>, tensor<4x64xf32> -> tensor<64x64xf32>
  ingot.assign [@bias] = %x : tensor<4x64xf32>
  %2 = ingot.read @w : tensor<64x64xf32>
  %3 = ingot.sub %2, %1 : tensor<64x64xf32>
  ingot.assign [@w] = %3 : tensor<64x64xf32>
  return
}
