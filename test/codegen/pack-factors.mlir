// RUN: ingot-opt %s --plan-pack-factors='vector-bytes=8' | FileCheck %s

// The panel is padded to whole vectors.
// CHECK-LABEL: @a_constant_is_packed_and_dropped
//       CHECK:   %[[PANELS:.+]] = plan.constant dense<[1.{{0+}}e+00, 2.{{.*}}, 0.000000e+00]> : tensor<{{[0-9]+}}xf32>
//   CHECK-NOT:   plan.constant
//       CHECK:   %[[AT:.+]] = ingot.add {{.+}} {plan.panels}
//       CHECK:   plan.load %[[PANELS]][%[[AT]]]
func.func @a_constant_is_packed_and_dropped() {
  %x = plan.buffer feed 0
  %y = plan.buffer fetch 0
  %w = plan.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  plan.kernel [8, 3] {
    %sum = plan.reduce add [2] : f32 {
      %i = plan.index [0, 2, 0, 1]
      %left = plan.load %x[%i] : f32
      %j = plan.index [0, 0, 1, 3]
      %right = plan.load %w[%j] : f32
      %term = ingot.mul %left, %right : f32
      plan.yield %term : f32
    }
    %at = plan.index [0, 3, 1]
    plan.store %sum, %y[%at] : f32
  }
  return
}

// CHECK-LABEL: @a_loop_packs_in_its_first_round
//       CHECK:   plan.store %{{.+}}, %[[PENDING:.+]][%{{.+}}] : i1
//       CHECK:   scf.while
//       CHECK:     %[[FIRST:.+]] = plan.load %[[PENDING]]
//       CHECK:     scf.if %[[FIRST]]
//       CHECK:       plan.kernel
//       CHECK:         plan.store %{{.+}}, %[[PANELS:.+]][%{{.+}}] : f32
//       CHECK:       plan.store %{{.+}}, %[[PENDING]]
//       CHECK:     plan.reduce
//       CHECK:       plan.load %[[PANELS]]
func.func @a_loop_packs_in_its_first_round() {
  %x = plan.buffer feed 0
  %w = plan.buffer feed 1
  %y = plan.buffer fetch 0
  %true = arith.constant true
  scf.while : () -> () {
    scf.condition(%true)
  } do {
    plan.kernel [32, 96] {
      %sum = plan.reduce add [96] : f32 {
        %i = plan.index [0, 96, 0, 1]
        %left = plan.load %x[%i] : f32
        %j = plan.index [0, 0, 96, 1]
        %right = plan.load %w[%j] : f32
        %term = ingot.mul %left, %right : f32
        plan.yield %term : f32
      }
      %at = plan.index [0, 96, 1]
      plan.store %sum, %y[%at] : f32
    }
    scf.yield
  }
  return
}

// CHECK-LABEL: @a_factor_that_the_loop_changes_stays
//   CHECK-NOT:   plan.panels
//       CHECK:   return
func.func @a_factor_that_the_loop_changes_stays() {
  %x = plan.buffer feed 0
  %w = plan.buffer temporary
  %y = plan.buffer temporary
  %true = arith.constant true
  scf.while : () -> () {
    scf.condition(%true)
  } do {
    plan.kernel [96, 96] {
      %sum = plan.reduce add [96] : f32 {
        %i = plan.index [0, 96, 0, 1]
        %left = plan.load %x[%i] : f32
        %j = plan.index [0, 0, 96, 1]
        %right = plan.load %w[%j] : f32
        %term = ingot.mul %left, %right : f32
        plan.yield %term : f32
      }
      %at = plan.index [0, 96, 1]
      plan.store %sum, %y[%at] : f32
    }
    plan.move %y to %w [96, 96] : f32
    scf.yield
  }
  return
}

// The panels are reserved before the update starts, so that it stays all or nothing.
// CHECK-LABEL: @many_rows_share_one_packing
//       CHECK:   plan.reserve %[[PANELS:.+]] [{{[0-9]+}}] : f32
//       CHECK:   plan.kernel [1]
//       CHECK:   plan.store %{{.+}}, %[[PANELS]]
//       CHECK:   plan.kernel [1024, 192]
//       CHECK:     plan.load %[[PANELS]]
func.func @many_rows_share_one_packing() {
  %x = plan.buffer feed 0
  %w = plan.buffer feed 1
  %count = plan.buffer variable 0
  %y = plan.buffer variable 1
  %one = ingot.constant 1.0 : f32
  plan.kernel [1] {
    %at = plan.index [0, 1]
    plan.store %one, %count[%at] : f32
  }
  plan.kernel [1024, 192] {
    %sum = plan.reduce add [128] : f32 {
      %i = plan.index [0, 128, 0, 1]
      %left = plan.load %x[%i] : f32
      %j = plan.index [0, 0, 1, 192]
      %right = plan.load %w[%j] : f32
      %term = ingot.mul %left, %right : f32
      plan.yield %term : f32
    }
    %at = plan.index [0, 192, 1]
    plan.store %sum, %y[%at] : f32
  }
  plan.commit [0, 1]
  return
}
